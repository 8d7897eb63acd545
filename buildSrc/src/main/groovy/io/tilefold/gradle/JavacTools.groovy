package io.tilefold.gradle

/** What Error Prone and the formatter need of their JVMs. */
class JavacTools {
    /** Both reach into the compiler, and finish before the optimising compiler pays for itself. */
    static final List<String> JVM_ARGS =
        ['api', 'code', 'comp', 'file', 'main', 'model', 'parser', 'processing', 'tree', 'util']
            .collect { "--add-opens=jdk.compiler/com.sun.tools.javac.$it=ALL-UNNAMED".toString() } +
            ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1']
}
