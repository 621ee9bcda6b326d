cnocl_doctest(runtime)
