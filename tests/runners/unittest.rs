use crate::shop::{Shop, clean};
use crate::whose::Whose;

const TESTS: &str = r#"
import unittest
from shop.pricing import discount

class Discount(unittest.TestCase):
    def test_small_member(self):
        self.assertEqual(discount(50, True), 2)

    def test_large_member(self):
        self.assertEqual(discount(200, True), 30)

    def test_rows(self):
        for total, want in [(100, 15), (20, 1)]:
            with self.subTest(total=total):
                self.assertEqual(discount(total, True), want)

    def test_guest(self):
        self.assertEqual(discount(200, False), 20)

    @unittest.skip("not yet")
    def test_express(self):
        pass
"#;
const PRICING: &str = "shop/pricing.py";

fn shop() -> Shop {
    let mut shop = Shop::new("python");
    shop.move_file("src/shop/pricing.py", PRICING);
    shop.shell("rm -r src tests pyproject.toml").exits(0);
    shop.write("shop/__init__.py", "").write("tests/__init__.py", "").write("tests/test_pricing.py", TESTS);
    shop
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = shop();
    shop.break_on_a_branch(PRICING);
    clean(shop.collect(&["--", "python", "-m", "unittest"]).exits(1)).logs("FAILED (failures=2, skipped=1)");
    shop.has_tests(2, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&["--", "python", "-m", "unittest"]).exits(0));
    shop.has_tests(4, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn subtests_are_told_by_their_names_in_one_order() {
    let shop = shop();
    let rows = "import unittest\nclass Rows(unittest.TestCase):\n    def test_all(self):\n        for name in 'ba':\n            \
                with self.subTest(name): self.fail('no')\n";
    shop.write("tests/test_pricing.py", rows);
    shop.collect(&["--budget", "0", "--", "python", "-m", "unittest"]).exits(1);
    let results = shop.run_file("junit.xml");
    assert!(results.find("(a) ").unwrap() < results.find("(b) ").unwrap(), "{results}");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_of_set_ups_imports_exits_and_fail_fast() {
    let shop = shop();
    let command = ["--budget", "0", "--", "python", "-m", "unittest"];
    shop.collect(&[&command[..], &["-f"]].concat()).exits(1);
    assert!(shop.left_out_tests());
    shop.shell("rm -r patchgate-reports");

    let class =
        "import os, unittest\nclass Z(unittest.TestCase):\n    def test_a(self): pass\n    def test_b(self): pass\n";
    shop.mend().write("tests/test_z.py", format!("{class}    @classmethod\n    def setUpClass(cls): raise OSError\n"));
    shop.write("tests/test_y.py", "import absent\n");
    shop.collect(&command).exits(1);
    assert_eq!(shop.has_tests(4, 2, 1).reports()["tests"]["suite_errors"][0], "tests.test_y");

    shop.write("tests/test_y.py", "").write("tests/test_z.py", format!("{class}    def test_c(self): os._exit(0)\n"));
    shop.collect(&command).exits(0);
    shop.has_tests(6, 1, 1).fails("test_c");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn django_in_parallel_tells_whose_failure_it_is() {
    let shop = shop();
    let manage = "import os, sys\nfrom django.core.management import execute_from_command_line\n\
    os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n";
    let settings =
        "SECRET_KEY = 'x'\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}\n";
    let old = "from django.test import TestCase\nclass Old(TestCase):\n    def test_old(self):\n        self.assertEqual(1, 2)\n";
    shop.write("manage.py", manage).write("settings.py", settings).write("tests/test_old.py", old);
    shop.break_on_a_branch(PRICING);
    clean(shop.collect(&["--", "python", "manage.py", "test", "--parallel", "2"]).exits(1));
    insta::assert_snapshot!(shop.whose_failures(), @r"
base tests.test_old.Old::test_old
change tests.test_pricing.Discount::test_large_member
change tests.test_pricing.Discount::test_rows
");
    assert_eq!(shop.covered("settings.py"), "[1,2]");
    assert!(shop.covered(PRICING).contains("14"));
    assert_eq!(shop.status_of("tests.new_failures == 2"), "passed");
    shop.run(&["check"]).prints("python manage.py test tests.test_pricing.Discount.test_");
}
