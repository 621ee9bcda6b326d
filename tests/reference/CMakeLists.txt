cnocl_doctest(reference SLOW SHARED)
