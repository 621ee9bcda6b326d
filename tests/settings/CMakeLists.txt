cnocl_doctest(settings)
set_tests_properties(settings PROPERTIES COST 100)  # With sanitizers it is long, so it starts early.
