cnocl_doctest(amd SLOW)
