#!/usr/bin/env python3
"""Reads the machine code in the staged tests, to show that ptxas moved no access above a kernel's first wait."""

import re
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

WAIT = "ACQBULK"
READ_ONLY = re.compile(r"LDG\S*\.CONSTANT|TEX|TLD")
ACCESS = re.compile(r"(LDG|STG|LD|ST|ATOMG?|REDG?|LDGSTS|UTMALDG|UTMASTG|UBLKCP|TEX|TLD4?|SULD|SUST|CALL|EXIT)\b")

# With a bare wait, ptxas does move this load. That shows that the checks can fail.
BARE_WAIT = """.version 8.0
.target sm_90
.address_size 64
.visible .entry bare(.param .u64 in, .param .u64 out) {
    .reg .b64 %in, %out; .reg .b32 %value;
    ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
    st.global.u32 [%out], 1;
    griddepcontrol.wait;
    ld.global.nc.u32 %value, [%in];
    st.global.u32 [%out+4], %value;
}
"""

Code = list[tuple[int, str]]


def cubins_in(program: Path) -> list[bytes]:
    """The CUDA images that a program holds as plain bytes."""
    data = program.read_bytes()
    found = []
    for match in re.finditer(rb"\x7fELF\x02.{13}\xbe\x00", data, re.DOTALL):
        segments, sections = struct.unpack_from("<QQ", data, match.start() + 32)
        segment_size, segment_count, section_size, section_count = struct.unpack_from("<4H", data, match.start() + 54)
        size = max(segments + segment_size * segment_count, sections + section_size * section_count)
        found.append(data[match.start() : match.start() + size])
    return found


def kernels_of(cubin: bytes) -> dict[str, Code]:
    """Each kernel's instructions with their addresses, if the image is for sm_90 or later."""
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        Path(file.name).write_bytes(cubin)
        text = subprocess.run(["cuobjdump", "-sass", file.name], check=True, capture_output=True, text=True).stdout
    if not re.search(r"code for sm_(9\d|\d{3})", text):
        return {}
    line = re.compile(r"/\*([0-9a-f]{4,})\*/\s+(?:@!?U?P\w+\s+)?([^;]+);")
    functions = {
        part.split()[0]: [(int(address, 16), instruction.strip()) for address, instruction in line.findall(part)]
        for part in text.split("Function :")[1:]
    }
    # A function that was not inlined returns, and only a kernel exits.
    return {name: code for name, code in functions.items() if any(each.startswith("EXIT") for _, each in code)}


def before_wait(code: Code) -> Code:
    return code[: next(i for i, (_, instruction) in enumerate(code) if instruction.startswith(WAIT))]


def has_prologue(code: Code) -> bool:
    """Whether the first branch comes after the first wait, and leads back to it or to what precedes it."""
    early = before_wait(code)
    branches = [(address, instruction) for address, instruction in code if instruction.startswith("BRA")]
    wait = code[len(early)][0]
    return branches[0][0] > wait >= int(branches[0][1].split()[-1], 16)


def main() -> int:
    tests = Path(__file__).resolve().parent.parent / "tests"
    programs = [Path(name) for name in sys.argv[1:]] or [tests / "gpu_runtime", tests / "kernels_gpu"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bare.ptx").write_text(BARE_WAIT)
        subprocess.run(["ptxas", "-arch=sm_90", "bare.ptx", "-o", "bare.cubin"], check=True, cwd=folder)
        bare = kernels_of(Path(folder, "bare.cubin").read_bytes())["bare"]
    faults = [] if any(READ_ONLY.match(each) for _, each in before_wait(bare)) else ["the bare wait moved no load"]

    guarded = read_only = shipped = 0
    with ThreadPoolExecutor() as pool:
        images = list(pool.map(kernels_of, {cubin for program in programs for cubin in cubins_in(program)}))
    for name, code in (kernel for image in images for kernel in image.items()):
        has_read_only = any(READ_ONLY.match(instruction) for _, instruction in code)
        is_shipped = re.search("product_|add_shares", name) is not None
        if not any(instruction.startswith(WAIT) for _, instruction in code):
            # The runtime's own kernels are assembled as they stand.
            faults += [] if re.match("cubind_(?!checked)", name) else [f"{name} has no wait"]
        elif has_prologue(code):
            guarded += 1
            read_only += has_read_only
            faults += [f"{name} has {each} above its wait" for _, each in before_wait(code) if ACCESS.match(each)]
        elif is_shipped:
            shipped += 1
            faults += [f"{name} has a bare wait, and a load that may move above it"] if has_read_only else []
    print(f"{guarded} kernels with the prologue, {read_only} of them with read-only loads; {shipped} with their own")
    if read_only == 0 or shipped == 0:
        faults.append("some kind of kernel was not found")
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
