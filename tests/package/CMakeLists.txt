# The ways in which a project can get bide. Each is a function of the script `check`.
set(script ${CMAKE_CURRENT_SOURCE_DIR}/check)
foreach(way installed headers_gcc headers_clang adapters)
    bide_add_test(package/${way} ${script} ${way} ${PROJECT_BINARY_DIR})
endforeach()

# These build the library again, so only `ctest -C full` sees them.
foreach(way shared subdirectory fetch_git fetch_archive single_file)
    add_test(NAME package/${way} CONFIGURATIONS full COMMAND ${script} ${way} ${PROJECT_BINARY_DIR})
    set_tests_properties(package/${way} PROPERTIES LABELS "package;full" TIMEOUT 600
                         SKIP_RETURN_CODE 77)
endforeach()
