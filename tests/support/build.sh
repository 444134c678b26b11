# shellcheck shell=sh
# What the scripts that build and test share. They run in the root of the checkout.

jobs=$(getconf _NPROCESSORS_ONLN)

# build FOLDER [CMAKE OPTION...] configures and builds everything, and prints only what goes wrong.
build() {
    folder=$1
    shift
    cmake -S . -B "$folder" -G Ninja -DBIDE_BUILD_TESTS=ON -DBIDE_BUILD_DEMOS=ON "$@" >/dev/null || return
    if ! ninja -C "$folder" -j "$jobs" -k 10 >"$folder/build.log" 2>&1; then
        grep -v '^\[[0-9]*/[0-9]*\]' "$folder/build.log"
        return 1
    fi
}

# run_tests FOLDER [CTEST OPTION...] runs the tests of a build. In CI none may be skipped.
run_tests() {
    folder=$1
    shift
    (cd "$folder" &&
        ctest -j "$jobs" --output-on-failure --no-tests=error --output-log ctest.log "$@") || return
    if [ "${CI:-}" = true ] && grep -q 'The following tests did not run' "$folder/ctest.log"; then
        echo "A test was skipped, which CI does not allow." >&2
        return 1
    fi
}
