cnocl_doctest(kernels SLOW SHARED)
