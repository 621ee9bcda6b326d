cnocl_doctest(settings)
