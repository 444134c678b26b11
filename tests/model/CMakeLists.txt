# Spin explores every interleaving of a model, but takes all memory accesses to be sequentially
# consistent. The memory orders are the subject of tests/ordering.
find_program(SPIN spin)
find_program(TCC tcc)
if(NOT SPIN OR NOT TCC)
    bide_skip_test(model/all "spin or tcc")
elseif(NOT BIDE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    file(GLOB models CONFIGURE_DEPENDS *.pml)
    foreach(model IN LISTS models)
        get_filename_component(name ${model} NAME_WE)
        bide_add_test(model/${name} ${CMAKE_CURRENT_SOURCE_DIR}/check ${model})
        set_property(TEST model/${name} APPEND PROPERTY LABELS faults)
    endforeach()
endif()
