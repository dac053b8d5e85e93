"""A test of /dev/kvm that runs a guest of a few instructions.

Some hosts have a /dev/kvm that opens and then runs nothing, or interprets the guest so slowly that
no kernel ever boots. So the guest has to finish a long loop, in 64-bit mode, before a deadline.
"""

from __future__ import annotations

import ctypes
import fcntl
import mmap
import os
import select
import signal
import struct

# From <linux/kvm.h>.
_CREATE_VM, _GET_VCPU_MMAP_SIZE, _CREATE_VCPU, _RUN = 0xAE01, 0xAE04, 0xAE41, 0xAE80
_CHECK_EXTENSION, _CAP_ARM_VM_IPA_SIZE = 0xAE03, 165
_SET_USER_MEMORY_REGION = 0x4020AE46
_GET_SUPPORTED_CPUID, _SET_CPUID2 = 0xC008AE05, 0x4008AE90
_GET_SREGS, _SET_SREGS, _SET_REGS = 0x8138AE83, 0x4138AE84, 0x4090AE82
_ARM_PREFERRED_TARGET, _ARM_VCPU_INIT = 0x8020AEAF, 0x4020AEAE
_EXIT_IO, _EXIT_MMIO = 2, 6
_MEMORY = 2 << 20

# mov ecx, 200000000; again: dec ecx; jnz again; out 0x10, al
_X86_CODE = b"\xb9" + struct.pack("<I", 200_000_000) + b"\xff\xc9\x75\xfc\xe6\x10"
# movz x0, 0x1000; again: subs x0, x0, 1; b.ne again; movz x1, 0x40, lsl 16; str w0, [x1]
# It runs with its caches off, so it does not count far. The store lands beyond its memory.
_ARM_CODE = struct.pack("<5I", 0xD2820000, 0xF1000400, 0x54FFFFE1, 0xD2A00801, 0xB9000020)


def _ioctl(descriptor: int, request: int, data: bytearray) -> bytearray:
    fcntl.ioctl(descriptor, request, data)
    return data


def _prepare_x86(kvm: int, cpu: int, memory: mmap.mmap) -> int:
    """Load the x86 guest and set up its CPU. Return the exit reason that means success."""
    memory[: len(_X86_CODE)] = _X86_CODE
    # Three levels of page tables, which map the one 2 MiB page to itself.
    for table, entry in ((0x1000, 0x2003), (0x2000, 0x3003), (0x3000, 0x83)):
        struct.pack_into("<Q", memory, table, entry)
    features = bytearray(struct.pack("<II", 256, 0) + bytes(256 * 40))
    _ioctl(cpu, _SET_CPUID2, _ioctl(kvm, _GET_SUPPORTED_CPUID, features))
    system = _ioctl(cpu, _GET_SREGS, bytearray(312))
    # cs, a 64-bit code segment; then cr0, cr2, cr3, cr4, cr8 and efer for long mode.
    struct.pack_into("<QIH8B", system, 0, 0, 0xFFFFFFFF, 8, 11, 1, 0, 0, 1, 1, 1, 0)
    struct.pack_into("<6Q", system, 224, 0x80050033, 0, 0x1000, 0x20, 0, 0x500)
    _ioctl(cpu, _SET_SREGS, system)
    _ioctl(cpu, _SET_REGS, bytearray(struct.pack("<18Q", *[0] * 17, 2)))
    return _EXIT_IO


def _prepare_arm(machine: int, cpu: int, memory: mmap.mmap) -> int:
    """Load the Arm guest and set up its CPU. Return the exit reason that means success."""
    memory[: len(_ARM_CODE)] = _ARM_CODE
    _ioctl(cpu, _ARM_VCPU_INIT, _ioctl(machine, _ARM_PREFERRED_TARGET, bytearray(32)))
    return _EXIT_MMIO


def _run() -> None:
    """Create the guest and run it to its end, or raise OSError."""
    arm = os.uname().machine == "aarch64"
    kvm = os.open("/dev/kvm", os.O_RDWR)
    address_bits = fcntl.ioctl(kvm, _CHECK_EXTENSION, _CAP_ARM_VM_IPA_SIZE) if arm else 0
    machine = fcntl.ioctl(kvm, _CREATE_VM, address_bits)
    memory = mmap.mmap(-1, _MEMORY)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    region = bytearray(struct.pack("<IIQQQ", 0, 0, 0, _MEMORY, address))
    _ioctl(machine, _SET_USER_MEMORY_REGION, region)
    cpu = fcntl.ioctl(machine, _CREATE_VCPU, 0)
    shared = mmap.mmap(cpu, fcntl.ioctl(kvm, _GET_VCPU_MMAP_SIZE, 0))
    expected = _prepare_arm(machine, cpu, memory) if arm else _prepare_x86(kvm, cpu, memory)
    fcntl.ioctl(cpu, _RUN, 0)
    (reason,) = struct.unpack_from("<I", shared, 8)
    if reason != expected:
        raise OSError(f"it stopped with KVM exit reason {reason}")


def failure(deadline: float) -> str | None:
    """Run the guest in a child process. Return None if it finished, or else what went wrong."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            _run()
            os.write(writing, b"ran")
        except OSError as error:
            os.write(writing, str(error).encode())
        finally:
            os._exit(0)
    os.close(writing)
    try:
        if not select.select([reading], [], [], deadline)[0]:
            return f"it did not finish in {deadline:.0f} s"
        message = os.read(reading, 500).decode()
        if message == "ran":
            return None
        return message or "it crashed"
    finally:
        os.close(reading)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
