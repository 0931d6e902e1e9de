# The Makefile of the manual builds against an installation, which it knows only from cubind.pc.
source "$(dirname "$0")/common.sh"

cp "$cases"/makefile/* "$root/samples/scale/scale.cu" .
[[ $(<"$root/docs/reference/options.md") == *"$(<Makefile)"* ]] || fail "the manual has another Makefile"
# Make has no way to quote what pkg-config prints.
ln -s "$prefix" plain
PKG_CONFIG_PATH=$(dirname "$(find "$work/plain/" -name cubind.pc)")
export PKG_CONFIG_PATH
succeeds pkg-config --exact-version="$VERSION" cubind
succeeds make
succeeds ./app
holds app ".entry scale_add"
succeeds make
lacks generate .cpp
