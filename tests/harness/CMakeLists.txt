bide_add_test_program(faulty_tests bide faulty.c)

function(expect_failure name message)
    bide_add_test(harness/${name} faulty_tests ${name})
    set_tests_properties(harness/${name} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
endfunction()

expect_failure(leaked_block "leaked 1 blocks")
expect_failure(leaked_descriptor "leaked 1 descriptors")
expect_failure(wrong_size "freed with another size")
expect_failure(missing_panic "expected a panic")
