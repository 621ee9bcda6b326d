cnocl_doctest(engine)
