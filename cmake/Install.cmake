# The program finds its files from its own path, so a prefix can be moved.

install(TARGETS loopsmith RUNTIME DESTINATION bin)
foreach(target LoopsmithPlugin LoopsmithPasses loopsmith-agent
    loopsmith-collector loopsmith-compile loopsmith-compiler-watch
    loopsmith-embedded loopsmith-guard loopsmith-race loopsmith-redirect
    loopsmith-runtime loopsmith-slow-clock loopsmith-thread-count)
  if(TARGET ${target})
    install(TARGETS ${target} DESTINATION lib/loopsmith)
  endif()
endforeach()
install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/loopsmith.cfg
  DESTINATION lib/loopsmith)

install(FILES CHANGELOG.md README.md DESTINATION share/doc/loopsmith)
install(DIRECTORY docs examples DESTINATION share/doc/loopsmith)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(LoopsmithConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/LoopsmithConfig.cmake
  ${PROJECT_BINARY_DIR}/LoopsmithConfigVersion.cmake
  DESTINATION lib/cmake/Loopsmith)

# Installs what `loopsmith <word>...` prints as share/<path>.
function(loopsmith_install_output path)
  get_filename_component(folder share/${path} DIRECTORY)
  set(output ${PROJECT_BINARY_DIR}/share/${path})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  add_custom_command(OUTPUT ${output} DEPENDS loopsmith
    COMMAND loopsmith ${ARGN} > ${output})
  string(JOIN - name loopsmith ${ARGN})
  add_custom_target(${name} ALL DEPENDS ${output})
  install(FILES ${output} DESTINATION ${folder})
endfunction()

loopsmith_install_output(man/man1/loopsmith.1 man)
loopsmith_install_output(bash-completion/completions/loopsmith completion bash)
loopsmith_install_output(zsh/vendor-completions/_loopsmith completion zsh)
loopsmith_install_output(fish/vendor_completions.d/loopsmith.fish
  completion fish)
