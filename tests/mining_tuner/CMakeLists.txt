cnocl_doctest(mining_tuner LINK cnocl_mining)
target_sources(test_mining_tuner PRIVATE ../engine/fakes.cpp)
set_tests_properties(mining_tuner PROPERTIES COST 100)  # It is long, so it starts early.
