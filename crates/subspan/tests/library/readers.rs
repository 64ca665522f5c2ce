//! Manifests and box files, as programs, people and spreadsheets write them.

use subspan::Region;
use subspan::input::{Columns, ManifestRow, parse_boxes, parse_manifest};

const BOX: Region = Region { left: 5.0, top: 6.0, width: 20.0, height: 24.5 };

fn manifest(text: &str, columns: &str) -> Result<Vec<ManifestRow>, String> {
    parse_manifest(text.as_bytes(), &columns.parse().unwrap(), true)
        .map_err(|error| error.to_string())
}

#[test]
fn every_spelling_of_a_manifest_gives_the_same_row() {
    for (text, columns) in [
        ("path,label,x1,y1,x2,y2\nd/é.png,7,5,6,25,30.5\n", ""),
        ("\u{feff}Path;Label;X1;Y1;X2;Y2;;\r\n\r\n\"d\\é.png\";7;5;6;25;30,5;;\r\n;;;;;;;\r\n", ""),
        (
            "Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId\nd/é.png;99;99;5;6;25;30.5;7",
            "",
        ),
        ("My parts\n\nfile\tclass\tx\ty\twidth\theight\nd/é.png\t 7 \t5\t6\t20\t24.5\n", ""),
        ("image, label, cx, cy, w, h\r\"d/é.png\", \"7\", 15, 18.25, 20, 24.5\r", ""),
        ("path,label,startX,startY,endX,endY\nd/é.png,7,5,6,25,30.5", ""),
        ("path,label,width,height,face_x,face_y,face_w,face_h\nd/é.png,7,99,99,5,6,20,24.5", ""),
        ("path,label,xstart,ystart,xend,yend\nd/é.png,7,5,6,25,30.5", ""),
        (
            "Filename;Annotation tag;Upper left corner X;Upper left corner Y;Lower right corner X;Lower right corner Y;Origin track\nd/é.png;7;5;6;25;30.5;a",
            "",
        ),
        (
            "path,x,y,width,height,confidence,class,detection_id\nd/é.png,15,18.25,20,24.5,0.9,7,f0",
            "",
        ),
        ("path,label,x,y,width,height\nd/é.png,7,15,18.25,20,24.5", "cx=x,cy=y"),
        ("Bild,Teil,A,B,C,D\nd/é.png,7,5,6,20,24.5\n", "path=Bild,label=Teil,x1=A,y1=B,w=C,h=D"),
    ] {
        let rows = manifest(text, columns).unwrap();
        let found: Vec<_> = rows
            .iter()
            .map(|row| (row.location.path.to_str(), row.label.as_deref(), row.location.region))
            .collect();
        assert_eq!(found, [(Some("d/é.png"), Some("7"), Some(BOX))], "{text}");
    }
    assert_eq!(
        manifest("path,label\na,M8\u{a0}bolt", "").unwrap()[0].label.as_deref(),
        Some("M8 bolt")
    );
    let wide: Vec<u8> =
        "\u{feff}path\tlabel\na.png\t漢\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(
        parse_manifest(&wide, &Columns::default(), true).unwrap()[0].label.as_deref(),
        Some("漢")
    );
}

#[test]
fn an_unclear_or_faulty_manifest_names_the_cause() {
    for (text, cause) in [
        (
            "path,label,x1,y1,Width,Height\na,b,1,2,3,4",
            r#"["x1", "y1", "Width", "Height"] leave it unclear"#,
        ),
        ("path,label,x0,y0,x1,y1\na,b,1,2,3,4", "leave it unclear"),
        ("path,label,bbox\na,b,1 2 3 4", "leave it unclear"),
        ("path,label,cx,cy,w,h\na,b,0.5,0.5,0.2,0.1", "not fractions"),
        ("path,label,cx,cy,w,h\na,b,0.5,0.5,0.2,0.1\na,b,0.5,0.5,1.000001,0.1", "not fractions"),
        ("path,label,face_x,face_y,eye_w,eye_h\na,b,1,2,3,4", "leave it unclear"),
        ("path,label,x1,y1,x2,y2\na,b,50,50,9,9\na,b,60,60,9,9", "corners and sizes confused"),
        ("a.png,b\npath,label\nc.png,d", "line 1: this row of data stands above"),
        ("path;label;x1;y1;x2;y2\na;b;1;2;1,234;40", "thousands or decimals"),
        ("path,label,x1,y1,x2,y2\n\na,b,1,2,NaN,4", "line 3"),
        ("path,part\na,b", "no label column"),
        ("path,label\na,b,c", "3 cells where 2"),
        ("path,label\na,\"b\nc,d\n", "quote is opened"),
        ("path,label\n", "no rows"),
    ] {
        let message = manifest(text, "").unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
    assert!(
        parse_manifest(b"path,label\na,caf\xe9", &Columns::default(), true)
            .unwrap_err()
            .to_string()
            .contains("UTF-8")
    );
}

#[test]
fn every_spelling_of_a_box_file_gives_the_same_box() {
    for text in [
        "3,8,6,7,20,24.5",
        "3,8,6.00,7.00,20.00,24.50,67.5,-1,-1,-1\r\n\r\n",
        "3.0   8.0  6 7 20 24.5 -1",
        "3;8;6;7;20;24,5;1",
        "3,8,６,7,20,２４．５",
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n3,8,6,7,20,24.5,1,-1,-1,-1",
        "id,frame,x1,y1,x2,y2\n8,3,5,6,25,30.5",
        "Camera 3, run 2\n# 1,2,3\n3,8,6,7,20,24.5",
        "# frame,id,left,top,width,height\n3,8,6,7,20,24.5",
    ] {
        let found = parse_boxes(text.as_bytes()).unwrap();
        assert_eq!(
            found.iter().map(|d| (d.frame, d.id, d.region)).collect::<Vec<_>>(),
            [(3, 8, BOX)],
            "{text}"
        );
    }
}

#[test]
fn a_faulty_box_file_names_the_line() {
    for row in [
        "2,1,5,5,9",
        "2,1",
        "2,1,a,b,c,d",
        "#REF!,1,5,5,9,9",
        "2;1;5;5;9;9",
        "2.5,1,5,5,9,9",
        "2,1,5,five,9,9",
        "9999999,1,5,5,9,9",
    ] {
        const GOOD: &str = "1,1,5,5,9,9,1";
        for (line, text) in [(1, format!("{row}\n{GOOD}\n")), (2, format!("{GOOD}\n{row}\n"))] {
            let message = parse_boxes(text.as_bytes()).unwrap_err().to_string();
            assert!(message.starts_with(&format!("line {line}")), "{message}");
        }
    }
}
