use crate::common::Sandbox;
use cagen_transform::format;

#[test]
fn formats_every_construct() {
    let messy = "\n\n// head\ninclude \"a b.sys\";variants a,b\nenum E{A,B}defines{N:int:=-1;LONGER:uint8:=0xFF // hex\n}\n\
        function f(x:int):int:=x--1\ncontract C\n{\n\n input x:int[2]:={1,2} output y:int/* c */\n\n\n#[ a .. b ]\n\
        s->Long::\"x[0]<-1\"==>y=case x[1]>0:1;\nTRUE:f (2);\nesac\nLong->s::! (y=0)==>TRUE\n// last\n}\
        reactor R{contract C[x<-self . x] ltl l:G(F [0, 2] y>0)\n{=  y  =1;\t=}}";
    let tidy = r#"// head
include "a b.sys";
variants a, b
enum E { A, B }
defines {
    N      : int   := -1;
    LONGER : uint8 := 0xFF  // hex
}

function f(x : int) : int := x - -1

contract C {
    input x : int[2] := {1, 2}
    output y : int  /* c */

    #[a..b]
    s    -> Long :: "x[0] < -1" ==> y = case x[1] > 0 : 1;
            TRUE : f(2);
        esac
    Long -> s    :: !(y = 0)    ==> TRUE
    // last
}

reactor R {
    contract C[x <- self.x]
    ltl l : G (F[0,2] y > 0)
    {=  y  =1;	=}
}
"#;
    assert_eq!(format(messy).unwrap(), tidy);
}

#[test]
fn is_idempotent_wherever_comments_and_line_breaks_stand() {
    let mut dice = fastrand::Rng::with_seed(1);
    for sample in crate::samples() {
        let text = std::fs::read_to_string(&sample.path).unwrap();
        let gaps = [" ", " ", " ", " ", " ", "\n", "\n\n", " /* c */ ", " // d\n", "\n/* é\n */", "\n// e\n"];
        let code = text.lines().map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join("\n");
        let shaken: String = code.split(' ').flat_map(|word| [word, gaps[dice.usize(..gaps.len())]]).collect();
        for once in [format(&text).unwrap()].into_iter().chain(format(&shaken)) {
            assert_eq!(format(&once).unwrap(), once, "{}", sample.path);
        }
    }
}

#[test]
fn prints_checks_and_rewrites() {
    let sandbox = Sandbox::with_model("\u{feff}reactor R {\r\ninput x:int}");
    let tidy = "\u{feff}reactor R {\r\n    input x : int\r\n}\r\n";
    assert_eq!(sandbox.run(&["fmt", "model.sys"]).exits(0).stdout, tidy);
    sandbox.run(&["fmt", "--check", "model.sys"]).exits(1).prints("model.sys:2: not formatted");
    sandbox.run(&["fmt", "--write", "model.sys"]).exits(0);
    assert_eq!(sandbox.read("model.sys"), tidy);
    sandbox.run(&["fmt", "--check", "model.sys"]).exits(0);
}

#[test]
fn leaves_a_file_with_a_syntax_error_alone() {
    for broken in ["reactor R { input x }", "reactor R {", "/* open"] {
        let sandbox = Sandbox::with_model(broken);
        sandbox.run(&["fmt", "--write", "model.sys"]).exits(2).complains("model.sys:1:");
        assert_eq!(sandbox.read("model.sys"), broken);
    }
}
