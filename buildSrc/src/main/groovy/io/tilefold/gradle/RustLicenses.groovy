package io.tilefold.gradle

import groovy.json.JsonSlurper
import java.util.zip.ZipFile
import javax.inject.Inject
import org.gradle.api.DefaultTask
import org.gradle.api.GradleException
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.tasks.InputFile
import org.gradle.api.tasks.InputFiles
import org.gradle.api.tasks.OutputFile
import org.gradle.api.tasks.TaskAction
import org.gradle.process.ExecOperations

/** Writes the notices of the crates that are linked into the native library, from cargo's metadata. */
abstract class RustLicenses extends DefaultTask {
    /** The SPDX ids that the POM lists. Every linked crate must offer one of them. */
    static final List<String> DECLARED = ['MIT', 'Apache-2.0']

    @InputFile
    abstract RegularFileProperty getLockFile()

    /** The notices of what the compilers link in, which cargo doesn't know of. */
    @InputFile
    abstract RegularFileProperty getPreamble()

    /** A jar with SPDX's standard texts, for the crates that ship no licence file. */
    @InputFiles
    abstract ConfigurableFileCollection getStandardTexts()

    @OutputFile
    abstract RegularFileProperty getNotices()

    @Inject
    protected abstract ExecOperations getProcesses()

    @TaskAction
    void gather() {
        def linked = cargo('tree', '--package', 'tilefold-jni', '--edges', 'normal,no-proc-macro',
            '--prefix', 'none', *Platform.RELEASED.collect { "--target=$it.target" })
            .readLines().collect { it.tokenize().take(2).join(' ') }
        def crates = new JsonSlurper().parseText(cargo('metadata', '--format-version', '1')).packages
            .findAll { it.source && linked.contains("$it.name v$it.version".toString()) }

        def text = new StringBuilder(preamble.get().asFile.getText('UTF-8'))
        def usersOfText = [:].withDefault { [] }
        crates.each { crate ->
            text << "  $crate.name $crate.version ($crate.license), ${crate.repository ?: 'no repository'}\n"
            textsOf(crate).each { source, license -> usersOfText[license.strip()] << "$crate.name ($source)" }
        }
        usersOfText.each { license, users -> text << "\n${'=' * 80}\n${users.join('\n')}\n\n$license\n" }
        notices.get().asFile.setText(text.toString(), 'UTF-8')
    }

    /** Returns a crate's licence texts, each under the name of its source. */
    protected Map<String, String> textsOf(Map crate) {
        def id = DECLARED.find { it in crate.license?.split(' OR |/') }
        if (id == null) {
            throw new GradleException("$crate.name is under $crate.license, but the POM declares only $DECLARED")
        }
        def shipped = new File(crate.manifest_path).parentFile.listFiles()
            .findAll { it.file && it.name =~ /(?i)^(licen[cs]e|copying|copyright|notice)/ }
            .sort { it.name }
            .collectEntries { [it.name, it.getText('UTF-8')] }
        shipped ?: new ZipFile(standardTexts.singleFile).withCloseable { jar ->
            def holders = crate.authors.join(', ') ?: "the authors of $crate.name".toString()
            def standard = jar.getInputStream(jar.getEntry("licenses/${id}.txt")).getText('UTF-8')
            [(id): standard.replace('<year> <copyright holders>', holders)]
        }
    }

    protected String cargo(Object... arguments) {
        def output = new ByteArrayOutputStream()
        processes.exec {
            it.workingDir lockFile.get().asFile.parentFile
            it.commandLine 'cargo', *arguments, '--locked', '--quiet'
            it.standardOutput = output
        }
        output.toString('UTF-8')
    }
}
