# What conda-forge's pinning supplies to a feedstock.
python: ["3.12"]
pytorch: ["2.13"]
cxx_compiler: [gxx]
cxx_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
