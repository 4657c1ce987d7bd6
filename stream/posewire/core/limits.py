"""Limits well above real use. Input past one is refused at once."""

FRAME_SIDE_PX = 8192
SMALLEST_FRAME_SIDE_PX = 16
PEOPLE = 256
DETECTIONS_A_FRAME = 1000
MESSAGE_BYTES = 4 * 2**20
FRAME_MESSAGE_BYTES = 64 * 2**20
TEXT_FILE_BYTES = 2**20  # launch and calibration files
DETECTION_FILE_BYTES = 512 * 2**20
TRAJECTORY_FILE_BYTES = 256 * 2**20
WORLD_M = 1e8  # from the origin; UTM coordinates fit
