//! Tables of numbers.

use signorini_formats::FormatError;
use signorini_formats::io::read_table;

use crate::as_saved::encodings;
use crate::support::{assert_refused, fixture_text, with_file};

const ROWS: [[f64; 4]; 2] = [[-1.0, 0.5, 1e-3, 0.25], [1200.5, 0.0, 3.0, 0.125]];

fn read(content: impl AsRef<[u8]>) -> Result<Vec<[f64; 4]>, FormatError> {
    with_file(content, |path| read_table(path, ["x", "y", "z", "radius"]))
}

#[test]
fn any_encoding() {
    for variant in encodings(&fixture_text("table.csv")) {
        assert_eq!(read(variant).unwrap(), ROWS);
    }
}

#[test]
fn any_layout() {
    for variant in [
        "x;y;z;radius\n-1;0,5;1,0E-3;0,25\n1200,5;0;3;0,125",
        "x,y,z,radius\n-1,\"0,5\",\"0,001\",\"0,25\"\n\"1200,5\",0,3,\"0,125\"",
        "Radius\tid\tZ\tY\tX\n0.25\ta\t1.0D-3\t0.5\t-1\n0.125\tb\t3\t0\t1200.5",
        "sep=,\nSpheres, run 3\n\nx, y, z, radius,\n-1,.5,1e-3,.25,\n,,,\n\n1200.5,0,3,.125,\n",
        "# x y z radius\n  -1  0.5 1e-3  0.25\n# a remark\n1200.5 0 3 0.125",
        "# x,y,z,radius\n-1,0.5,1e-3,0.25\nx,y,z,radius\n1200.5,0,3,0.125",
        "-1,0.5,1e-3,0.25\n1200.5,0,3,0.125",
    ] {
        assert_eq!(read(variant).unwrap(), ROWS, "{variant}");
    }
}

#[test]
fn ambiguous_and_broken_tables() {
    for (content, cause) in [
        ("x;y;z;radius\n1.200;0;0;0,5", "1.200 in line 2 and 0,5 in line 2 are ambiguous"),
        ("x,y,z,radius\n1,0,0,0,5", "line 2 has 5 cells"),
        ("x,y,z,radius\n\n\n1,0,0", "line 4: radius has no value"),
        ("x,y,z,radius\n1,NaN,0,1", "y is \"NaN\""),
        ("x,y,z,radius\n#N/A,0,0,1", "x is \"#N/A\""),
        ("x,y,z,radios\n1,0,0,1", "is \"radios\" meant"),
        ("x,y,z,radius,X\n1,0,0,1,2", "two columns are named x"),
        ("1,0,0,1,2", "no header row"),
    ] {
        assert_refused(read(content), cause);
    }
}
