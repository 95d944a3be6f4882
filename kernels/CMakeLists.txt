ptxrt_library(kernels
  src/cholesky/host/banding.cpp
  src/cholesky/host/cholesky.cpp
  src/cholesky/host/family.cpp
  src/cholesky/host/plan_blocked.cpp
  src/cholesky/host/plan_textbook.cpp
  src/cholesky/host/solver.cpp
  src/host/stored.cpp
  src/host/variants.cpp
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

# The oldest target that both the kernels and the toolkit support: CUDA 13 dropped sm_70.
file(STRINGS ${PTXRT_CUDA_HOME}/include/cuda.h is_cuda_12 REGEX "^#define CUDA_VERSION 12")
set(oldest 75)
if(is_cuda_12)
  set(oldest 70)
endif()

# Embeds src/<folder>/<kernel>.cu as PTX for the targets after FOR, and as the cubins that the driver
# would make of that PTX. Tuning results store the variants' names.
function(embed folder kernel)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FOR;VARIANTS")
  list(TRANSFORM arg_FOR APPEND -virtual)
  list(TRANSFORM arg_VARIANTS PREPEND "KERNEL=${kernel} ")
  ptxrt_add_kernels(ptxrt_kernels NAMESPACE ptxrt::embedded OPTIONS -default-device COMPRESS
    SOURCES src/${folder}/${kernel}.cu VARIANTS ${arg_VARIANTS}
    ARCHITECTURES ${arg_FOR} ASSEMBLE_FOR ${PTXRT_CUBIN_ARCHITECTURES})

  # The generated sources are compiled as one, which options of their own would prevent.
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/ptxrt_kernels_kernels/${kernel}_kernels.cpp)
  set_property(SOURCE ${generated} PROPERTY COMPILE_OPTIONS)
  set_property(SOURCE ${generated} PROPERTY UNITY_GROUP embedded_kernels)
endfunction()

embed(cholesky single_block VARIANTS REAL=float REAL=double)
embed(cholesky per_column VARIANTS REAL=float REAL=double)
embed(cholesky blocked_fma FOR ${oldest} 80 VARIANTS REAL=float REAL=double)
embed(cholesky blocked_mma FOR 80 90a VARIANTS REAL=double)
embed(cholesky blocked_split FOR 90a VARIANTS REAL=float)

function(embed_matmul kernel)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOR;FLOAT;DOUBLE")
  list(TRANSFORM arg_FLOAT PREPEND "REAL=float ")
  list(TRANSFORM arg_DOUBLE PREPEND "REAL=double ")
  embed(matmul ${kernel} FOR ${arg_FOR} VARIANTS ${arg_FLOAT} ${arg_DOUBLE})
endfunction()

embed_matmul(naive FLOAT TILE=8 TILE=16 TILE=32 DOUBLE TILE=8 TILE=16 TILE=32)
embed_matmul(tiled FLOAT TILE=8 TILE=16 TILE=32 DOUBLE TILE=8 TILE=16 TILE=32)
embed_matmul(thin FOR ${oldest} 90 FLOAT FEW=1 FEW=4 DOUBLE FEW=1 FEW=4)
embed_matmul(split FOR 90a FLOAT COLUMNS=128 COLUMNS=256)
embed_matmul(resident FOR 90a FLOAT STREAM=a STREAM=b)

# The other kernels' variants are the rows of the table in tile_shapes.hpp.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/matmul/tile_shapes.hpp)
function(embed_tiles engine)
  foreach(bytes 4 8)
    file(STRINGS src/matmul/tile_shapes.hpp rows_${bytes} REGEX "{Engine::${engine}, ${bytes},")
    list(TRANSFORM rows_${bytes} REPLACE "^[^,]*, ., ([0-9]+), ([0-9]+), .*$"
      "ROWS=\\1 COLUMNS=\\2")
  endforeach()
  embed_matmul(${engine} ${ARGN} FLOAT ${rows_4} DOUBLE ${rows_8})
endfunction()

embed_tiles(fma FOR ${oldest} 80)
embed_tiles(mma FOR 80 90)
embed_tiles(fed_fma FOR 90a)
embed_tiles(fed_mma FOR 90a)
