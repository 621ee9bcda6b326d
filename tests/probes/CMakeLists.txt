cnocl_doctest(probes SLOW LINK cnocl_probes)
