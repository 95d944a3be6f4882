ptxrt_library(kernels
  src/matmul/host/blas.cpp
  src/matmul/host/catalogue.cpp
  src/matmul/host/courier.cpp
  src/matmul/host/layout.cpp
  src/matmul/host/matmul.cpp
  src/matmul/host/panelling.cpp
  src/matmul/host/parts.cpp
  src/matmul/host/pipeline.cpp
  src/matmul/host/plan_resident.cpp
  src/matmul/host/plan_split.cpp
  src/matmul/host/plan_textbook.cpp
  src/matmul/host/plan_thin.cpp
  src/matmul/host/plan_tile.cpp
  src/matmul/host/planner.cpp
  src/matmul/host/product.cpp)
target_include_directories(ptxrt_kernels PRIVATE src)
target_link_libraries(ptxrt_kernels PUBLIC ptxrt::runtime)

# Embeds src/matmul/<kernel>.cu as PTX, once for each of the FLOAT and the DOUBLE variants. Tuning
# results store these names.
function(embed_matmul kernel)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOR;FLOAT;DOUBLE")
  list(TRANSFORM arg_FOR APPEND -virtual)
  list(TRANSFORM arg_FLOAT PREPEND "KERNEL=${kernel} REAL=float ")
  list(TRANSFORM arg_DOUBLE PREPEND "KERNEL=${kernel} REAL=double ")
  ptxrt_add_kernels(ptxrt_kernels NAMESPACE ptxrt::embedded OPTIONS -default-device
    SOURCES src/matmul/${kernel}.cu ARCHITECTURES ${arg_FOR} VARIANTS ${arg_FLOAT} ${arg_DOUBLE})
endfunction()

embed_matmul(naive FLOAT TILE=8 TILE=16 TILE=32 DOUBLE TILE=8 TILE=16 TILE=32)
embed_matmul(tiled FLOAT TILE=8 TILE=16 TILE=32 DOUBLE TILE=8 TILE=16 TILE=32)
embed_matmul(thin FOR 75 90 FLOAT FEW=1 FEW=4 DOUBLE FEW=1 FEW=4)
embed_matmul(split FOR 90a FLOAT COLUMNS=128 COLUMNS=256)
embed_matmul(resident FOR 90a FLOAT STREAM=a STREAM=b)
embed_matmul(fma FOR 75 80 FLOAT "ROWS=128 COLUMNS=128 ALT=0" "ROWS=128 COLUMNS=128 ALT=1" "ROWS=128 COLUMNS=256 ALT=0" "ROWS=64 COLUMNS=64 ALT=0" "ROWS=32 COLUMNS=32 ALT=0" DOUBLE "ROWS=64 COLUMNS=64 ALT=0")
embed_matmul(mma FOR 90 FLOAT "ROWS=128 COLUMNS=128 ALT=0" "ROWS=128 COLUMNS=64 ALT=0" "ROWS=128 COLUMNS=64 ALT=1" "ROWS=64 COLUMNS=64 ALT=0" "ROWS=32 COLUMNS=32 ALT=0" "ROWS=32 COLUMNS=128 ALT=0" "ROWS=128 COLUMNS=32 ALT=0" "ROWS=16 COLUMNS=128 ALT=0" "ROWS=64 COLUMNS=16 ALT=0" "ROWS=16 COLUMNS=16 ALT=0" DOUBLE "ROWS=128 COLUMNS=128 ALT=0" "ROWS=128 COLUMNS=128 ALT=1" "ROWS=128 COLUMNS=128 ALT=2" "ROWS=64 COLUMNS=128 ALT=0" "ROWS=64 COLUMNS=128 ALT=1" "ROWS=64 COLUMNS=64 ALT=0" "ROWS=32 COLUMNS=32 ALT=0" "ROWS=32 COLUMNS=64 ALT=0" "ROWS=64 COLUMNS=32 ALT=0" "ROWS=16 COLUMNS=64 ALT=0" "ROWS=64 COLUMNS=16 ALT=0" "ROWS=16 COLUMNS=16 ALT=0")
