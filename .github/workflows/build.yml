name: build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: |
            25
            17
          cache: gradle
      - run: sudo apt-get update && sudo apt-get install --no-install-recommends pocl-opencl-icd ocl-icd-libopencl1
      - run: ./x --continue -Porg.gradle.java.installations.fromEnv=JAVA_HOME_25_X64 checkAll
      - run: ./x checkCompatibility

  slow-tests:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - run: ./x testCluster testFromGit

  # The libraries of a release, all from one set of pinned compilers.
  cross-build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: ./x dist
      - uses: actions/upload-artifact@v4
        with:
          name: libraries
          path: build/native/io/tilefold/native

  # Each system runs the Rust tests on a build of its own, and the Java tests on the released library.
  test:
    needs: cross-build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: actions/download-artifact@v4
        with:
          name: libraries
          path: build/libraries
      - run: ./gradlew --continue -PnativeLibraries=build/libraries cargoTest :tilefold:test :tilefold-neureka:test :outside:test :outside:testSlow

  test-musl:
    needs: cross-build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: libraries
          path: build/libraries
      - run: >
          docker run --rm --volume "$PWD:/src" --workdir /src alpine:3 sh -c
          'apk add cargo openjdk17-jdk && ./gradlew -PnativeLibraries=build/libraries :tilefold:test'

  assemble:
    needs: [check, test, test-musl]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: actions/download-artifact@v4
        with:
          name: libraries
          path: build/libraries
      - run: ./x -PnativeLibraries=build/libraries "-PprojectUrl=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" publish
      - uses: actions/upload-artifact@v4
        with:
          name: maven-repository
          path: build/repo
