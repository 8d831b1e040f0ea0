# What `cmake --install` and CPack ship. The component "archive" is the server's command line; see package.sh.
set(private lib/headscope)
set(documents share/doc/headscope)
get_filename_component(wheels "${TORCH_ROOT}" DIRECTORY)
get_target_property(torch_version TorchWheel::Torch WHEEL_VERSION)
get_target_property(links_cuda TorchWheel::Torch LINKS_CUDA)

set(programs headscope-cli)
if(HEADSCOPE_GUI)
    list(APPEND programs headscope)
    install(FILES desktop/headscope.desktop DESTINATION share/applications COMPONENT window)
    install(FILES desktop/headscope.xml DESTINATION share/mime/packages COMPONENT window)
    install(FILES ../resources/icons/headscope.svg DESTINATION share/icons/hicolor/scalable/apps COMPONENT window)
endif()
install(TARGETS ${programs} DESTINATION bin COMPONENT window)
install(TARGETS headscope-cli-portable DESTINATION bin COMPONENT archive EXCLUDE_FROM_ALL)

if(links_cuda)
    # Five gigabytes of CUDA libraries stay in their wheels.
    set_target_properties(${programs} headscope-cli-portable PROPERTIES INSTALL_RPATH "${TORCH_ROOT}/lib")
else()
    set_target_properties(${programs} headscope-cli-portable PROPERTIES INSTALL_RPATH "$ORIGIN/../${private}")
    file(GLOB libraries "${TORCH_ROOT}/lib/libtorch_cpu.so" "${TORCH_ROOT}/lib/libc10.so"
        "${TORCH_ROOT}/lib/libgomp*.so*" "${wheels}/nvidia/*/lib/libcudart.so.*" "${wheels}/nvidia/*/lib/libcupti.so.*")
    install(FILES ${libraries} DESTINATION ${private} COMPONENT common)
    file(GLOB notices LIST_DIRECTORIES ON "${wheels}/torch-*.dist-info" "${wheels}/nvidia_cuda_runtime*.dist-info"
        "${wheels}/nvidia_cuda_cupti*.dist-info")
    foreach(notice IN LISTS notices)
        get_filename_component(wheel "${notice}" NAME_WLE)
        install(DIRECTORY "${notice}/licenses/" DESTINATION ${documents}/licences/${wheel} COMPONENT common OPTIONAL)
    endforeach()
endif()
# The old kind of search path also serves the libraries' own dependencies, which the archive carries.
target_link_options(headscope-cli-portable PRIVATE -Wl,--disable-new-dtags)

file(READ cuda-checks.sh cuda_checks)
string(REGEX REPLACE "^# shellcheck[^\n]*\n# " "" cuda_checks "${cuda_checks}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cuda-checks.sh)
configure_file(headscope-add-cuda.sh headscope-add-cuda @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/headscope-add-cuda DESTINATION bin COMPONENT common)
install(DIRECTORY ../tests/fixtures DESTINATION share/headscope COMPONENT common PATTERN tokenizers EXCLUDE)
install(DIRECTORY ../resources/samples DESTINATION share/headscope COMPONENT common PATTERN *.py EXCLUDE)
install(DIRECTORY ../docs DESTINATION ${documents} COMPONENT common)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE desktop/copyright DESTINATION ${documents} COMPONENT common)
foreach(package IN ITEMS libboost-dev libcli11-dev nlohmann-json3-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${documents}/licences/${package}
        COMPONENT common OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME headscope)
set(CPACK_PACKAGE_CONTACT "The Headscope project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "see which attention heads of a Transformer matter, and remove the rest")
set(CPACK_PACKAGE_DESCRIPTION "Opens a Hugging Face checkpoint and a test set, scores its attention heads,
measures what switching them off costs, and exports the pruned checkpoint.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded as plug-ins, or read as data.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, fonts-dejavu-core, qt6-qpa-plugins")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-wqy-microhei, openmpi-bin, python3-venv")
set(CPACK_COMPONENTS_ALL common window)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
