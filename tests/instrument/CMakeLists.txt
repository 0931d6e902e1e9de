# These are compiled where they run, by a cubind that has all it needs to link.
add_dependencies(stage cubind_instrument)
install(PROGRAMS gpu_instrument DESTINATION instrument COMPONENT gpu EXCLUDE_FROM_ALL)
install(DIRECTORY cases DESTINATION instrument COMPONENT gpu EXCLUDE_FROM_ALL)
install(PROGRAMS bench_instrument DESTINATION benchmarks COMPONENT gpu EXCLUDE_FROM_ALL)
install(FILES $<TARGET_FILE:cubind> $<TARGET_FILE:cubind_instrument> DESTINATION "${CMAKE_INSTALL_LIBDIR}"
    COMPONENT gpu EXCLUDE_FROM_ALL)
install(FILES $<TARGET_FILE_DIR:cubind_instrument>/cubind/instrument.options DESTINATION "${CMAKE_INSTALL_LIBDIR}/cubind"
    COMPONENT gpu EXCLUDE_FROM_ALL)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include" DESTINATION "${CMAKE_INSTALL_LIBDIR}/cubind" COMPONENT gpu EXCLUDE_FROM_ALL)
cubind_optimize_for_stage(cubind_instrument)
