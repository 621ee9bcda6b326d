cnocl_doctest(shares LINK cnocl_shares)
target_sources(test_shares PRIVATE ../engine/fakes.cpp)
