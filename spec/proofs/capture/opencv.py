"""Runs operations of OpenCV on its OpenCL device, and prints a checksum of each result."""
import zlib

import cv2
import numpy as np

assert cv2.ocl.haveOpenCL() and cv2.ocl.useOpenCL(), "OpenCV found no OpenCL device"

random = np.random.default_rng(1)
color = cv2.UMat(random.integers(0, 256, (48, 64, 3), dtype=np.uint8))
gray = cv2.UMat(random.integers(0, 256, (48, 64), dtype=np.uint8))
other = cv2.UMat(random.integers(0, 256, (48, 64), dtype=np.uint8))
real = cv2.UMat(random.random((48, 64), dtype=np.float32))
table = cv2.UMat(np.arange(255, -1, -1, dtype=np.uint8).reshape(1, 256))
affine = np.float32([[1, 0.1, 2], [0.2, 1, 1]])
cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))

OPERATIONS = {
    "add": lambda: cv2.add(gray, other),
    "absdiff": lambda: cv2.absdiff(gray, other),
    "multiply": lambda: cv2.multiply(real, real),
    "addWeighted": lambda: cv2.addWeighted(gray, 0.3, other, 0.7, 1),
    "bitwise_xor": lambda: cv2.bitwise_xor(gray, other),
    "compare": lambda: cv2.compare(gray, other, cv2.CMP_GT),
    "exp": lambda: cv2.exp(real),
    "magnitude": lambda: cv2.magnitude(real, real),
    "convertScaleAbs": lambda: cv2.convertScaleAbs(real, alpha=200),
    "LUT": lambda: cv2.LUT(gray, table),
    "flip": lambda: cv2.flip(gray, 1),
    "transpose": lambda: cv2.transpose(gray),
    "merge": lambda: cv2.merge([gray, other]),
    "copyMakeBorder": lambda: cv2.copyMakeBorder(gray, 2, 2, 2, 2, cv2.BORDER_REFLECT),
    "sumElems": lambda: cv2.sumElems(gray),
    "minMaxLoc": lambda: cv2.minMaxLoc(gray)[:2],
    "reduce": lambda: cv2.reduce(real, 0, cv2.REDUCE_SUM),
    "cvtColor to gray": lambda: cv2.cvtColor(color, cv2.COLOR_BGR2GRAY),
    "cvtColor to HSV": lambda: cv2.cvtColor(color, cv2.COLOR_BGR2HSV),
    "threshold": lambda: cv2.threshold(gray, 100, 255, cv2.THRESH_BINARY)[1],
    "resize": lambda: cv2.resize(gray, (40, 30)),
    "warpAffine": lambda: cv2.warpAffine(gray, affine, (64, 48)),
    "GaussianBlur": lambda: cv2.GaussianBlur(real, (5, 5), 1.2),
    "blur": lambda: cv2.blur(gray, (3, 3)),
    "medianBlur": lambda: cv2.medianBlur(gray, 3),
    "bilateralFilter": lambda: cv2.bilateralFilter(gray, 3, 20, 2),
    "filter2D": lambda: cv2.filter2D(real, -1, np.ones((3, 3), np.float32)),
    "erode": lambda: cv2.erode(gray, cross),
    "pyrDown": lambda: cv2.pyrDown(gray),
    "integral": lambda: cv2.integral(gray),
    "equalizeHist": lambda: cv2.equalizeHist(gray),
    "Canny": lambda: cv2.Canny(gray, 100, 200),
    "dft": lambda: cv2.dft(real),
}

# Its kernel stage1_with_sobel reads local memory that it never set, so its result can differ from one run to the next.
VARYING = {"Canny"}

for name, operation in OPERATIONS.items():
    result = operation()
    values = result.get() if isinstance(result, cv2.UMat) else np.array(result)
    print(name, "varies" if name in VARYING else zlib.crc32(values.tobytes()))
