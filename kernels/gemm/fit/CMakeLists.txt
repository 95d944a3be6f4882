# ptxrt-fit-model is a tool for those who work on the kernels, so it is not installed.
add_library(ptxrt_model_fit STATIC fit.cpp)
ptxrt_configure(ptxrt_model_fit)
target_include_directories(ptxrt_model_fit PUBLIC .)
target_link_libraries(ptxrt_model_fit PUBLIC ptxrt::kernels ptxrt_gemm_private)

ptxrt_program(ptxrt-fit-model main.cpp)
ptxrt_limit_optimisation(ptxrt-fit-model -O0)
target_link_libraries(ptxrt-fit-model PRIVATE ptxrt_model_fit)
