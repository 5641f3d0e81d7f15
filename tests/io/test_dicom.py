import gzip
import traceback

import gdcm
import nibabel
import numpy as np
import pydicom
import pytest
from pydicom import Dataset, uid
from scipy.spatial.transform import Rotation

from napari_elastic_am import InputError
from napari_elastic_am.io.images import find_images, mixed_series, open_image
from napari_elastic_am.io.views import open_mask, open_scan
from napari_elastic_am.workflows.viewing import layers_of

PATIENT = "Secret^Name"
RIGHT, DOWN, NORMAL = Rotation.from_euler("xz", [-70, 40], degrees=True).as_matrix().T
VOLUMES = np.random.default_rng(0).integers(0, 4000, (3, 5, 32, 40)).astype(np.uint16)


def item(**values):
    dataset = Dataset()
    dataset.update(values)
    return dataset


def save(path, pixels, series=1, photometric="MONOCHROME2", **values):
    dataset = item(
        SOPClassUID=uid.MRImageStorage,
        PatientName=PATIENT,
        PatientID=PATIENT,
        SeriesDescription=PATIENT,
        SeriesInstanceUID=f"1.2.{series}",
        SeriesNumber=series,
    )
    dataset.set_pixel_data(pixels, photometric, 12)
    dataset.update(values)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def rounded(values):
    return np.round(values, 6).tolist()


def position(depth):
    return rounded(np.add((10, -20, 30), depth * NORMAL))


def save_series(folder, volumes=VOLUMES, depths=(0, 4, 8, 12, 16), series=1, **values):
    """Files with names and instance numbers in no useful order, by (frame, slice)."""
    indices = list(np.ndindex(len(volumes), len(depths)))
    place = {"ImageOrientationPatient": rounded([*RIGHT, *DOWN]), "PixelSpacing": [0.5, 0.75]}
    return {
        (frame, slice_): save(
            folder / f"{number}.{series}",
            volumes[frame, slice_],
            series,
            **place | values,
            ImagePositionPatient=position(depths[slice_]),
            TriggerTime=frame * 90,
            InstanceNumber=int(number),
        )
        for number, (frame, slice_) in zip(np.random.default_rng(1).permutation(99), indices)
    }


def volumes_of(scan):
    return np.array([scan.volume(frame) for frame in range(len(scan.stacks))])


def test_a_cine_series_is_ordered_by_position_and_time(tmp_path):
    files = save_series(tmp_path)
    (tmp_path / "copy.dcm").write_bytes(files[1, 1].read_bytes())
    scan = open_image(tmp_path)
    np.testing.assert_array_equal(volumes_of(scan), VOLUMES)
    assert (scan.spacing, scan.depth) == ((0.5, 0.75), pytest.approx(4))


def test_a_mask_lies_where_the_header_puts_its_pixels_and_names_nobody(tmp_path):
    save_series(tmp_path / "in")
    scan, path = open_scan(tmp_path / "in"), tmp_path / "mask.nii.gz"
    scan.write_mask(path, [scan.read(i) for i in range(len(scan))], np.dtype(np.uint16))
    mask = nibabel.load(path)
    np.testing.assert_array_equal(mask.get_fdata().T, VOLUMES)
    expected = (position(8) + 7 * 0.75 * RIGHT + 3 * 0.5 * DOWN) * (-1, -1, 1)
    for affine in (mask.get_sform(), mask.get_qform()):
        np.testing.assert_allclose(affine[:3] @ (7, 3, 2, 1), expected, atol=1e-3)
    assert b"Secret" not in gzip.decompress(path.read_bytes())
    assert "Secret" not in repr(layers_of(find_images(tmp_path / "in")))

    nibabel.as_closest_canonical(mask).to_filename(path)
    np.testing.assert_array_equal(volumes_of(open_mask(path, scan)), volumes_of(scan))
    np.testing.assert_array_equal(volumes_of(open_scan(path)), volumes_of(scan))


def test_an_enhanced_file_is_the_same_as_its_classic_series(tmp_path):
    save_series(tmp_path / "classic")
    order = np.random.default_rng(2).permutation(list(np.ndindex(3, 5))).tolist()
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=rounded([*RIGHT, *DOWN]))],
        PixelMeasuresSequence=[item(PixelSpacing=[0.5, 0.75])],
    )
    frames = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=position(4 * slice_))],
            FrameContentSequence=[item(TemporalPositionIndex=frame + 1)],
            PixelValueTransformationSequence=[item(RescaleSlope=2, RescaleIntercept=slice_)],
        )
        for frame, slice_ in order
    ]
    path = save(
        tmp_path / "enhanced",
        np.array([VOLUMES[tuple(index)] for index in order]),
        SOPClassUID=uid.EnhancedMRImageStorage,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=frames,
    )
    scan = open_image(path)
    np.testing.assert_array_equal(volumes_of(scan), 2 * VOLUMES + np.arange(5)[:, None, None])
    np.testing.assert_allclose(scan.affine, open_image(tmp_path / "classic").affine)


@pytest.mark.parametrize(
    "syntax", ["JPEGLosslessProcess14_1", "JPEGLSLossless", "JPEG2000Lossless", "RLELossless"]
)
def test_compressed_pixels(tmp_path, syntax):
    path = str(save(tmp_path / "a.dcm", VOLUMES[0]))
    reader, change = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax()
    reader.SetFileName(path)
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer = gdcm.ImageWriter()
    writer.SetFileName(path)
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    assert pydicom.dcmread(path).file_meta.TransferSyntaxUID.is_compressed
    np.testing.assert_array_equal(open_image(tmp_path / "a.dcm").volume(), VOLUMES[0])


def test_monochrome1_is_inverted(tmp_path):
    save_series(
        tmp_path, 4095 - VOLUMES, photometric="MONOCHROME1", RescaleSlope=2, RescaleIntercept=-9
    )
    np.testing.assert_array_equal(volumes_of(open_image(tmp_path)), VOLUMES * 2.0 - 9)


def test_mixed_series_are_told_apart(tmp_path):
    save_series(tmp_path / "a", series=3)
    save_series(tmp_path / "a", VOLUMES[1:2], series=12)
    save_series(tmp_path / "b")
    report = item(SOPClassUID=uid.BasicTextSRStorage, SOPInstanceUID="1.2")
    report.save_as(tmp_path / "b/report", enforce_file_format=True, implicit_vr=True)
    found = find_images(tmp_path)
    assert list(found) == ["a/series-3", "a/series-12", "b"]
    np.testing.assert_array_equal(open_image(found["a/series-12"]).volume(), VOLUMES[1])
    (note,) = mixed_series(found.values())
    assert note.startswith(f"{tmp_path / 'a'} holds mixed")
    with pytest.raises(InputError, match="holds 2 series"):
        open_image(tmp_path / "a")


@pytest.mark.parametrize(
    ("depths", "change", "cause"),
    [
        ((0, 4, 12, 16), {}, "a missing slice: slices 1 and 2 are 8 mm"),
        ((0, 4, 9, 13), {}, "uneven spacing"),
        ((0, 4, 8), {"ImagePositionPatient": position(0)}, "missing or extra images"),
        ((0, 4, 8), {"ImagePositionPatient": rounded(position(4) + 3 * RIGHT)}, "shifted"),
        ((0, 4, 8), {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}, "different orientations"),
        ((0, 4, 8), {"PixelSpacing": [1, 1]}, "different pixel sizes"),
        ((0, 4, 8), {"PixelData": b"00"}, "pixels are damaged"),
    ],
)
def test_a_series_that_is_no_volume_says_why(tmp_path, depths, change, cause):
    path = save_series(tmp_path, depths=depths)[1, 1]
    dataset = pydicom.dcmread(path)
    dataset.update(change)
    dataset.save_as(path)
    with pytest.raises(InputError, match=cause):
        volumes_of(open_image(tmp_path))


def test_a_damaged_header_is_neither_passed_over_nor_quoted(tmp_path):
    files = save_series(tmp_path, VOLUMES[:1])
    files[0, 4].write_bytes(files[0, 4].read_bytes()[:450])
    files[0, 0].write_bytes(files[0, 0].read_bytes().replace(b"0.5\\0.75", b"Secret^N"))
    found = find_images(tmp_path)
    assert len(found) == 2
    for source in found.values():
        with pytest.raises(InputError, match="damaged") as caught:
            open_image(source)
        assert "Secret^N" not in "".join(traceback.format_exception(caught.value))
