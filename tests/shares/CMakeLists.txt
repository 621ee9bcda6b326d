cnocl_doctest(shares LINK cnocl_shares)
target_sources(test_shares PRIVATE ../engine/fakes.cpp)
set_tests_properties(shares PROPERTIES COST 90)  # With sanitizers it is long, so it starts early.
