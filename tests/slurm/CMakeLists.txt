foreach(launcher srun mpirun)
  roost_add_test(NAME slurm.${launcher} BACKEND host LABELS slurm
                 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cluster.sh ${CMAKE_CURRENT_SOURCE_DIR}/jobs.sh
                         $<TARGET_FILE_DIR:roost_cli> ${launcher})
  set_tests_properties(slurm.${launcher} PROPERTIES PROCESSORS 4)
endforeach()
