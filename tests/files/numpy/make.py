"""Writes the files in this folder with NumPy: python3 make.py"""
import numpy as np
from numpy.lib.format import write_array

a = np.array([[1, -2, 3], [4, 5, -300]])
np.save("f8.npy", a.astype("<f8"))
np.save("f4_big_fortran.npy", np.asfortranarray(a.astype(">f4")))
np.save("i2_big.npy", a.astype(">i2"))
with open("i8_fortran_version_3.npy", "wb") as file:
    write_array(file, np.asfortranarray(a.astype("<i8")), version=(3, 0))
np.save("f2_vector.npy", np.array([1.5, -65504, 2.0**-24, np.inf], "<f2"))
np.save("u8_scalar.npy", np.array(2**64 - 1, "<u8"))
np.save("bool_row.npy", np.array([[True, False]]))
np.savez("stored.npz", a.astype("<f8"))
np.savez_compressed("deflated.npz", weights=a.astype("<f8"))
np.savez_compressed("two_arrays.npz", a, a)
