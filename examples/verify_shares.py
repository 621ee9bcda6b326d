#!/usr/bin/env python3
"""Verifies shares on the GPU, as a pool would: verify_shares.py [PATH OF libcnocl.so]"""

import ctypes
import sys
from ctypes import POINTER, byref, c_char_p, c_size_t, c_uint64, c_void_p
from typing import NamedTuple

HASH_BYTES = 32


class Blob(ctypes.Structure):
    _fields_ = (("data", c_char_p), ("bytes", c_size_t), ("height", c_uint64))


class Share(NamedTuple):
    blob: bytes  # With the miner's nonce in place.
    claimed_hash: bytes
    height: int = 0


class Verifier:
    def __init__(self, library: str, algorithm: str) -> None:
        self.algorithm = algorithm.encode()
        self.cnocl = ctypes.CDLL(library)
        self.cnocl.cnocl_last_error.restype = c_char_p
        claimed = hashes = valid = c_char_p
        self.cnocl.cnocl_verify_many.argtypes = [c_void_p, c_char_p, POINTER(Blob), c_size_t, claimed, hashes, valid]
        self.cnocl.cnocl_hash_reference.argtypes = [c_char_p, c_char_p, c_size_t, c_uint64, c_char_p]
        self.worker = c_void_p()
        self.require(self.cnocl.cnocl_worker_open(None, byref(self.worker)))

    def close(self) -> None:
        self.cnocl.cnocl_worker_close(self.worker)

    def require(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.cnocl.cnocl_last_error().decode())

    def hash_on_cpu(self, blob: bytes, height: int = 0) -> bytes:
        result = ctypes.create_string_buffer(HASH_BYTES)
        self.require(self.cnocl.cnocl_hash_reference(self.algorithm, blob, len(blob), height, result))
        return result.raw

    def verify(self, shares: list[Share]) -> list[bool]:
        blobs = (Blob * len(shares))(*(Blob(share.blob, len(share.blob), share.height) for share in shares))
        claimed = b"".join(share.claimed_hash for share in shares)
        if any(len(share.claimed_hash) != HASH_BYTES for share in shares):
            raise ValueError("a claimed hash has 32 bytes")
        hashes = ctypes.create_string_buffer(HASH_BYTES * len(shares))
        valid = ctypes.create_string_buffer(len(shares))
        self.require(
            self.cnocl.cnocl_verify_many(self.worker, self.algorithm, blobs, len(shares), claimed, hashes, valid)
        )
        return [byte == 1 for byte in valid.raw]


def main() -> None:
    verifier = Verifier(sys.argv[1] if len(sys.argv) > 1 else "libcnocl.so.1", "cn/upx2")
    blobs = [bytes([miner]) * 76 for miner in range(20)]
    shares = [Share(blob, verifier.hash_on_cpu(blob)) for blob in blobs]
    shares[7] = Share(blobs[7], bytes(HASH_BYTES))  # One miner cheats.
    verdicts = verifier.verify(shares)
    verifier.close()
    print(f"accepted {sum(verdicts)}, rejected {[i for i, good in enumerate(verdicts) if not good]}")


if __name__ == "__main__":
    main()
