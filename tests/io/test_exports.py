"""Files as recorders, phones, oscilloscopes and MATLAB export them. Each is read right, or its refusal says how."""

import io
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from exports import SAMPLES, TAKES, X, check, offered, read, rows, table, takes, write

from rigbench.contracts.errors import InputError
from rigbench.contracts.files import File
from rigbench.io.files import read_signal

CSV, FOLDER = "{label}/{number}.csv", "folder-per-label:path=rec"


def clocked(header, start, step):
    return lambda values, path: header + "".join(f"{start + n * step:.10g},{x}\n" for n, x in enumerate(values[0]))


@pytest.mark.parametrize(
    ("start", "step", "choice", "unit", "rate"),
    [
        (700_000, 200.008, "4999.8", "us", 4999.8),
        (0, 16, "62.5", "ms", 62.5),
        (0, 0.078125, "12800", "ms", 12800),
        (0, 0.02, "50 Hz", "s", 50),
        (1_500_000_000, 200, "5000", "us", 5000),
    ],
    ids=["microseconds", "whole milliseconds", "fractions of milliseconds", "slow", "like seconds since 1970"],
)
def test_a_time_that_may_be_in_several_units_is_refused_until_its_unit_is_given(start, step, choice, unit, rate):
    takes(CSV, clocked("timestamp,vib\n", start, step))
    spec = offered("rec", "no unit for the column 'timestamp'", choice)
    assert spec == f"{FOLDER},time_unit={unit}"
    check(spec, rate, ("vib",))
    check(f"{FOLDER},sample_rate={rate}", rate, ("vib",))


def test_the_files_own_unit_wins_and_a_counter_beside_the_time_gets_none():
    takes(CSV, table("packet,Time (ms),vib\n", "{n}0,{n},{x}"))
    check(f"{FOLDER},time_unit=us", 1000, ("vib",))
    takes(CSV, table("packet,time,vib\n", "{n}0,{n},{x}"))
    check(f"{FOLDER},time_unit=ms", 1000, ("vib",))


def test_a_shaft_rate_beside_the_sample_rate_is_not_taken_for_it():
    from scipy.io import savemat

    takes("{label}/{number}.mat", lambda x, path: savemat(path, {"bearing": {"gs": x[0], "sr": 48828, "rate": 25}}))
    check("rec", 48828, ("ch1",))


def test_of_two_rates_in_a_file_the_user_chooses():
    takes("{label}/{number}.npz", lambda x, path: np.savez(path, vib=x[0], fs=500, time=np.arange(SAMPLES), dt=0.01))
    check(offered("rec", "several sample rates", "the variable 'fs'"), 500, ("vib",))
    with pytest.raises(InputError, match="but 300 Hz is stated"):
        read(f"{FOLDER},sample_rate=300")


def mat_element(kind, data):
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)


def test_a_matlab_date_beside_the_signal_is_passed_over(caplog):
    from scipy.io import savemat

    def save(values, path):
        stream = io.BytesIO()
        savemat(stream, {"vib": values[0], "fs": 1000})
        # An array of class 17, which holds three names and then the object's handle.
        handle = [(6, struct.pack("<II", 13, 0)), (5, struct.pack("<ii", 6, 1)), (1, b"")]
        handle.append((6, struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1)))
        parts = [(6, struct.pack("<II", 17, 0)), (1, b"recorded"), (1, b"MCOS"), (1, b"datetime")]
        parts.append((14, b"".join(mat_element(*part) for part in handle)))
        return stream.getvalue() + mat_element(14, b"".join(mat_element(*part) for part in parts))

    takes("{label}/{number}.mat", save)
    check("rec", 1000, ("vib",))
    assert "MATLAB objects are left out: recorded (datetime)" in caplog.text


def test_the_handle_of_a_matlab_table_is_not_read_as_samples():
    import h5py

    with h5py.File("a.mat", "w", userblock_size=512) as file:
        file["#refs#/b"], file["T"] = X[0, :1], np.array([[0xDD000000, 2, 1, 1, 1, 1]], "u4")
        file["T"].attrs.update(MATLAB_class=np.bytes_("timetable"), MATLAB_object_decode=3)
    with pytest.raises(InputError, match=r"MATLAB object.*T \(timetable\).*writetimetable"):
        read_signal(File(Path("a.mat")))


LVM = "LabVIEW Measurement\t\nSeparator\tTab\nDate\t2024/01/01\nTime\t10:00:00.5\n***End_of_Header***\t\n"
SEGMENT = (
    "\t\nChannels\t2\t\t\nY_Unit_Label\tg\tg\t\nX_Dimension\tTime\tTime\t\nX0\t0.0E+0\t0.0E+0\t\n"
    "Delta_X\t1.000000E-3\t1.000000E-3\t\n***End_of_Header***\t\t\t\nX_Value\tDE (Filtered)\tNDE (Filtered)\tComment\n"
)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace(".", ",").replace("\n", "\r\n"),
        lambda text: text.replace("\t", ","),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
    ],
    ids=["tabs", "decimal commas", "commas", "UTF-16"],
)
@pytest.mark.parametrize("row", ["\t{x}\t{y}", "{t}\t{x}\t{y}"])
@pytest.mark.parametrize("segments", [1, 4])
def test_labview_files_give_their_rate_and_units(saved, row, segments):
    text = LVM + "".join(SEGMENT + rows(row, piece)[:-1] + "\ta comment\n" for piece in np.hsplit(X[0], segments))
    signal = read_signal(File(write("a.lvm", saved(text))))
    assert (signal.channels, signal.units, signal.sample_rate) == (("DE", "NDE"), ("g", "g"), 1000)
    np.testing.assert_array_equal(signal.values, X[0])
    assert signal.place(SAMPLES - 1) == f"line {len(text.splitlines())}"


def test_a_labview_file_of_three_rows_has_three_samples():
    signal = read_signal(File(write("a.lvm", LVM + SEGMENT + rows("\t{x}\t{y}", X[0, :, :3]))))
    np.testing.assert_array_equal(signal.values, X[0, :, :3])


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (SEGMENT.replace("E-3", "E-4") + "\t1\t2\n", "line 23: this segment has other channels, units or another rate"),
        (SEGMENT.replace("\tTime", "\tFrequency") + "\t1\t2\n", "against Frequency"),
        (SEGMENT + "\t1\toops\n", "line 23: 'oops' in NDE"),
    ],
    ids=["rate", "spectrum", "cell"],
)
def test_labview_segments_that_are_not_one_time_signal_are_refused(second, cause):
    with pytest.raises(InputError, match=cause):
        read_signal(File(write("a.lvm", LVM + SEGMENT + "\t1\t2\n" + second)))


def test_a_labview_header_with_no_names_is_refused():
    with pytest.raises(InputError, match="no line that starts with X_Value"):
        read_signal(File(write("a.lvm", LVM + SEGMENT.replace("X_Value", "?X_Value") + "\t1\t2\n")))


def test_settings_beside_the_names_give_each_file_its_own_rate():
    header = "CH1,CH2,Start,Increment,\nVolt,Volt,-3.00000e-01,{}\n"
    takes(CSV, table(header.format("1.00000e-03"), "{x},{y},"))
    assert [channel.unit for channel in check("rec", 1000, ("CH1", "CH2")).channels] == ["Volt", "Volt"]
    write("rec/worn/3.csv", header.format("5.00000e-05") + rows("{x},{y},", X[5]))
    assert read()[0].runs[-1].sample_rate == 20_000
    with pytest.raises(InputError, match=r"worn/3.csv gives a sample rate of 20000 Hz, but 1000 Hz is stated"):
        read(f"{FOLDER},sample_rate=1000")


@pytest.mark.parametrize(
    ("setting", "rate"),
    [
        ("Sample rate,2000", 2000),
        ("# fs = 25.6 kHz", 25600),
        ("Sampling interval (ms): 0,5", 2000),
        ("Sample Interval,20", 0),
        ("Sample rate: 12.800", 0),
        ("Shaft rate: 25 Hz", 0),
    ],
)
def test_a_setting_above_the_table_gives_the_rate_unless_it_can_be_read_in_two_ways(setting, rate):
    assert read_signal(File(write("a.csv", f"{setting}\na,b\n" + rows("{x},{y}", X[0])))).sample_rate == rate


@pytest.mark.parametrize(
    ("head", "remark"),
    [
        ("Sample rate: auto (2 kHz)\na,b\n", "no sample rate is read from 'Sample rate: auto (2 kHz)'"),
        ("about 0.5,0.25,7,8\n", "line 1 is not a whole row of numbers, and is taken for a title"),
    ],
)
def test_a_line_that_may_matter_is_never_dropped_in_silence(head, remark):
    assert read_signal(File(write("a.csv", head + rows("{x},{y}", X[0])))).remarks == (remark,)


def test_settings_to_the_left_of_the_samples_are_no_channels():
    settings = ["Record Length,2.0e+02", "Sample Interval,1.0e-03", ",", "Source,CH1", "Vertical Units,V"]

    def content(values, path):
        lines = rows(",,  {t},  {x},", values).splitlines(True)
        return "".join(map(str.__add__, [*settings, *[","] * SAMPLES], lines))

    takes("{label}/{number}.CSV", content)
    check("rec", 1000, ("ch1",))
    check(f"{FOLDER},columns=[4,5]", 1000, ("ch1",))


def test_extra_cells_in_a_first_row_that_is_a_sample_are_left_out(caplog):
    takes(CSV, lambda values, path: rows("{t},{x},{y}", values).replace("\n", ",0.013,-0.021\n", 1))
    check("rec", 1000, ("ch1", "ch2"))
    assert "line 1 has more cells than the other rows" in caplog.text


def test_a_text_column_that_starts_with_a_digit_is_passed_over(caplog):
    takes(CSV, table("time,vib,gps\n", "{t},{x},3D lock"))
    check("rec", 1000, ("vib",))
    assert "the column 'gps' holds text" in caplog.text


def test_columns_are_chosen_by_name_or_number_and_a_chosen_ramp_is_a_signal():
    takes(CSV, table("time,b (g),price,A,wear\n", "{t},{y},12 g,{x},{n}"))
    check(f"{FOLDER},columns=[a,2]", 1000, ("A", "b"))
    assert read(f"{FOLDER},columns=[a,wear]")[1][0, 1].tolist() == list(range(SAMPLES))
    with pytest.raises(InputError, match="no column 'c', only time, b"):
        read(f"{FOLDER},columns=c")


def tdms(*channels):
    def save(values, path):
        from nptdms import ChannelObject, TdmsWriter

        with TdmsWriter(path) as writer:
            objects = [ChannelObject(g, name, values[0, ::k], {"wf_increment": k / 1000}) for g, name, k in channels]
            writer.write_segment(objects)

    return save


def sheets(values, path):
    import pandas as pd

    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Operator": ["Ann"]}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame({"time": np.arange(SAMPLES) / 1000, "ai0": values[0]}).to_excel(book, sheet_name="Data (raw)")


@pytest.mark.parametrize(
    ("suffix", "save", "cause", "choice"),
    [
        (".tdms", tdms(("Decimated", "ai0", 50), ("All Data", "ai0", 1)), "2 groups", "All Data (200 samples)"),
        (".tdms", tdms(("run", "slow", 50), ("run", "ai0", 1)), "different lengths", "200 samples at 1000 Hz"),
        (".xlsx", sheets, "2 sheets", "the sheet Data"),
    ],
    ids=["groups", "channels", "sheets"],
)
def test_the_user_chooses_among_the_tables_of_a_file(suffix, save, cause, choice):
    takes("{label}/{number}" + suffix, save)
    check(offered("rec", cause, choice), 1000, ("ai0",))


def test_a_struct_or_a_shorter_variable_can_be_chosen():
    from scipy.io import savemat

    def save(values, path):
        savemat(path, {"raw": {"vib": np.zeros(300), "fs": 5000}, "slow": {"vib": values[0], "fs": 1000}})

    takes("{label}/{number}.mat", save)
    check(f"{FOLDER},group=slow", 1000, ("vib",))
    check(offered(f"{FOLDER},sample_rate=1000", "raw.vib has 300 samples", "200 samples"), 1000, ("vib",))


@pytest.mark.parametrize("zipped", [False, True])
def test_the_metadata_of_phyphox_are_no_runs(zipped):
    takes("{label}/take{number}/Raw Data.csv", table("Time (s),x (m/s^2),y (m/s^2)\n", "{t},{x},{y}"))
    takes("{label}/take{number}/meta/device.csv", lambda *_: '"property","value"\n"version","1.1.16"\n')
    takes("{label}/take{number}/meta/time.csv", lambda *_: '"event","experiment time"\n"START",0.0\n"PAUSE",1.5\n')
    for folder in list(Path("rec").glob("*/*")) if zipped else ():
        shutil.make_archive(str(folder), "zip", folder)
        shutil.rmtree(folder)
    check("rec", 1000, ("x", "y"))


@pytest.mark.parametrize(
    ("first", "second", "choice"),
    [
        ("take{number}/Accelerometer.csv", "take{number}/Gyroscope.csv", "only Accelerometer.csv"),
        ("take{number}/DE.csv", "take{number}/FE.csv", "only DE.csv"),
        ("vib_{number}.csv", "current_{number}.csv", "only vib_*.csv"),
    ],
)
def test_the_sensors_of_one_take_are_not_scored_as_separate_runs(first, second, choice):
    takes("{label}/" + first, table("time,x\n", "{t},{x}"))
    takes("{label}/" + second, table("time,x\n", "{t},{y}"))
    check(offered("rec", "may be the sensors of one recording", choice), 1000, ("x",))
    assert len(read(f"{FOLDER},files=*")[0].runs) == 12


def test_json_is_named_as_not_read_and_text_of_any_extension_can_be_chosen():
    takes("{label}/{number}.json", lambda *_: '{"payload": {"interval_ms": 16, "values": [[0.2], [1.1]]}}')
    with pytest.raises(InputError, match=r"\.json files are not read\. Export the samples as CSV"):
        read("rec")
    takes("{label}/{number}.log", table("time,vib\n", "{t},{x}"))
    check(f"{FOLDER},files=*.log", 1000, ("vib",))


def legacy_zip(labels, encoding):
    """A zip whose names are in `encoding`, with no flag that says so."""
    stream, names = io.BytesIO(), [label.encode(encoding) for label in labels]
    with zipfile.ZipFile(stream, "w") as archive:
        for index, (_, number) in enumerate(TAKES):
            stand_in = "QZ"[index // 3] * len(names[index // 3])
            archive.writestr(f"{stand_in}/{number}.csv", "time,vib\n" + rows("{t},{x}", X[index]))
    content = stream.getvalue()
    for letter, name in zip((b"Q", b"Z"), names, strict=True):
        content = content.replace(letter * len(name) + b"/", name + b"/")
    return write("rec.zip", content)


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [(("正常", "磨损"), "gbk"), (("正常", "磨损"), "utf-8"), (("Wälzkörper", "gesund"), "cp437")],
)
def test_names_in_a_zip_are_read_in_the_encoding_of_the_system_that_packed_it(labels, encoding):
    catalogue, values = read(legacy_zip(labels, encoding))
    assert catalogue.labels == labels
    np.testing.assert_array_equal(values, X[:, :1])


def test_names_in_a_zip_that_stay_garbled_are_refused_with_the_cause():
    with pytest.raises(InputError, match="does not say which code page"):
        read(legacy_zip(("正常", "摩耗"), "cp932"))
