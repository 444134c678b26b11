bide_add_suites(promise)

# Among the other tests of the compilers, which do not depend on how the library was built.
foreach(compiler gcc clang)
    bide_add_test(compile_fail/chain_time/${compiler}
                  ${CMAKE_CURRENT_SOURCE_DIR}/compile_time ${compiler})
endforeach()
