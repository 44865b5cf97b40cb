# Sourced by the other scripts: moves to the project's root and installs what they need.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Debian 12's names, one a line.
build_packages=(
  cmake
  g++
  libcli11-dev
  libcsv-dev
  libfmt-dev
  libgmp-dev
  libhwy-dev
  libntl-dev
  libsodium-dev
  libspdlog-dev
  libtbb-dev
  llvm-dev
  ninja-build
  nlohmann-json3-dev
  pkgconf
  zlib1g-dev
)
compiler_packages=(
  clang-19
  libclang-19-dev
  llvm-19-dev
)
mpi_packages=(
  libopenmpi-dev
  openmpi-bin
)
test_packages=(
  csmith
  doctest-dev
  dpkg-dev
  file
  libbenchmark-dev
  libcsmith-dev
  librapidcheck-dev
  openssl
  pybind11-dev
  python3-dev
  python3-venv
  strace
)
fuzz_packages=(
  clang-19
  libclang-rt-19-dev
)
# This clang-tidy does not search the system's headers, which halves its time.
lint_packages=(
  clang-format-19
  clang-tidy-22
  git
)

is_debian_12() {
  [[ -r /etc/os-release ]] && (. /etc/os-release && [[ $ID == debian && ${VERSION_ID:-} == 12 ]])
}

# need PACKAGE...: installs those that are missing. On other systems it can only name them.
need() {
  if ! is_debian_12; then
    echo "This is not Debian 12, so nothing is installed. These, or their equivalents, are needed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Install these as root, then try again: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# configure OPTION...: sets up build/release. Only warnings and errors are shown.
configure() {
  cmake --preset release --log-level=WARNING "$@" >/dev/null
}

test_venv=$PWD/build/test-venv

# The module is built for the system's Python, so its tests' packages go in an environment of that one.
install_python_packages() {
  cmp -s tests/python/requirements.txt "$test_venv/requirements.txt" && return
  /usr/bin/python3 -m venv "$test_venv"
  "$test_venv/bin/pip" install --quiet --disable-pip-version-check -r tests/python/requirements.txt
  cp tests/python/requirements.txt "$test_venv"
}

configure_with_tests() {
  configure -DLUTRA_TESTS=ON -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DLUTRA_PYTHON=ON \
    -DPython_EXECUTABLE=/usr/bin/python3 -DLUTRA_TEST_PYTHON="$test_venv/bin/python"
}

# Ninja's default of two jobs more than there are cores only costs memory here.
compile() {
  cmake --build build/release --parallel "$(nproc)" "$@"
}
