cnocl_doctest(engine LINK cnocl_mining)
