bide_add_suites(combine)
set_property(TEST combine/collect APPEND PROPERTY LABELS sync)

if(bide_use_valgrind)
    bide_add_test(combine/scaling ${CMAKE_CURRENT_SOURCE_DIR}/scaling ${VALGRIND}
                  $<TARGET_FILE:combine_collect_test>)
    set_property(TEST combine/scaling APPEND PROPERTY LABELS sync)
endif()
