cnocl_doctest(reference SLOW SHARED)

foreach(set plain aes avx2 avx512)
    cnocl_add_test(reference.${set} test_reference --no-skip "--test-case=instruction set ${set}")
endforeach()
