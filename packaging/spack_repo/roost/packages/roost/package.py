"""The recipe for Spack 1.0 and later. docs/installing.md shows how to name the source."""

# mypy: disable-error-code="import-not-found, misc"
from spack.package import conflicts, depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Roost(CMakePackage, CudaPackage):
    """A hash table spread over a cluster's GPUs."""

    version("main", branch="main")

    variant("shared", default=True, description="Build a shared library")
    variant("fortran", default=True, description="Build the Fortran module")
    variant("nccl", default=True, when="+cuda", description="Build the NCCL transport")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@4.4:", type="build")
    depends_on("mpi@3:")
    depends_on("cuda@13.4:", when="+cuda")  # Spack refuses older ones beside these compilers
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"nccl +cuda cuda_arch={arch}", when=f"+nccl cuda_arch={arch}")

    conflicts("%c=gcc@:15")
    conflicts("%c=llvm@:21")
    conflicts("cuda_arch=none", when="+cuda", msg="name the GPUs, such as cuda_arch=90")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
            self.define("ROOST_TESTS", self.run_tests),
            self.define("ROOST_NCCL", self.spec.satisfies("+nccl")),
            self.define_from_variant("ROOST_CUDA", "cuda"),
            self.define_from_variant("ROOST_FORTRAN", "fortran"),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
        ]
        if self.spec.satisfies("+cuda"):
            architectures = self.spec.variants["cuda_arch"].value
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
        return arguments
