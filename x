#!/bin/sh
# Hands its arguments to Gradle 9: the one on the PATH, else conda-forge's, else the wrapper's.
set -eu
cd "$(dirname "$0")"

# These tasks run a program, which gets the rest of the line.
case ${1-} in
  jmh | compare | stress | gpt)
    if [ $# -gt 1 ]; then
      task=$1
      shift
      set -- "$task" "--args=$(printf "'%s' " "$@")"
    fi
    ;;
esac

if command -v gradle >/dev/null && gradle --version | grep -q '^Gradle 9\.'; then
  exec gradle "$@"
fi

version=$(sed -n 's/.*gradle-\(.*\)-bin\.zip/\1/p' gradle/wrapper/gradle-wrapper.properties)
prefix=$(gradle/cache-folder)/gradle-$version
if [ ! -x "$prefix/bin/gradle" ] && command -v micromamba >/dev/null; then
  # Without --no-deps, conda would add a JDK of its own.
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge --no-deps \
    "gradle=$version" >&2 || echo "x: no Gradle from conda-forge, so trying the wrapper" >&2
fi
if [ -x "$prefix/bin/gradle" ]; then
  exec "$prefix/bin/gradle" "$@"
fi

exec ./gradlew "$@"
