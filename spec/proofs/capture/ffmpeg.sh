#!/bin/sh
# Runs FFmpeg's OpenCL filters on two small frames, a process for each, and prints the frames' checksums.
set -eu

# usage: run FORMAT FILTERS. The output goes through a file, so that a failure of FFmpeg ends the script.
run() {
  echo "$2"
  ffmpeg -v error -nostdin -init_hw_device opencl=o -filter_hw_device o -f lavfi -i testsrc2=64x48:d=0.2:r=10 \
    -filter_complex "format=$1,hwupload,$2,hwdownload,format=$1" -f framecrc - >"${TMPDIR:-/tmp}/frames.$$"
  grep -v '^#' "${TMPDIR:-/tmp}/frames.$$"
  rm "${TMPDIR:-/tmp}/frames.$$"
}

for filter in avgblur_opencl=2 boxblur_opencl=2:1 "convolution_opencl=0 1 0 1 -4 1 0 1 0" dilation_opencl \
  erosion_opencl nlmeans_opencl=1:3:3:3:3 pad_opencl=80:64:4:4 prewitt_opencl roberts_opencl sobel_opencl \
  transpose_opencl unsharp_opencl 'split[a][b];[a][b]overlay_opencl=8:8' \
  'split[a][b];[a][b]xfade_opencl=fade:duration=0.2'; do
  run yuv420p "$filter"
done
run rgba colorkey_opencl=red:0.3:0.1
