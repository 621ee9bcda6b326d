cnocl_doctest(finalizers SHARED)
