<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="2" skipped="0" tests="11" time="0.096" timestamp="2027-01-02T19:14:08.829537+00:00"><testcase classname="tests.test_order" name="test_light_parcel" time="0.004" /><testcase classname="tests.test_order" name="test_heavy_parcel" time="0.001" /><testcase classname="tests.test_order" name="test_checkout_as_a_guest" time="0.001" /><testcase classname="tests.test_order" name="test_checkout_as_a_member" time="0.002"><failure message="assert 194 == 174&#10; +  where 194 = &lt;function checkout at 0x7f9b12cc0b80&gt;([(100, 2)], 1, member=True)&#10; +    where &lt;function checkout at 0x7f9b12cc0b80&gt; = order.checkout">def test_checkout_as_a_member():
&gt;       assert order.checkout([(100, 2)], 1, member=True) == 174
E       assert 194 == 174
E        +  where 194 = &lt;function checkout at 0x7f9b12cc0b80&gt;([(100, 2)], 1, member=True)
E        +    where &lt;function checkout at 0x7f9b12cc0b80&gt; = order.checkout

tests/test_order.py:17: AssertionError</failure></testcase><testcase classname="tests.test_pricing" name="test_empty_basket" time="0.001" /><testcase classname="tests.test_pricing" name="test_quantities_count" time="0.001" /><testcase classname="tests.test_pricing" name="test_small_order" time="0.001" /><testcase classname="tests.test_pricing" name="test_large_order" time="0.001" /><testcase classname="tests.test_pricing" name="test_small_order_of_a_member" time="0.001" /><testcase classname="tests.test_pricing" name="test_large_order_of_a_member" time="0.001"><failure message="assert 10 == 30&#10; +  where 10 = &lt;function discount at 0x7f9b12cc0d60&gt;(200, member=True)&#10; +    where &lt;function discount at 0x7f9b12cc0d60&gt; = pricing.discount">def test_large_order_of_a_member():
&gt;       assert pricing.discount(200, member=True) == 30
E       assert 10 == 30
E        +  where 10 = &lt;function discount at 0x7f9b12cc0d60&gt;(200, member=True)
E        +    where &lt;function discount at 0x7f9b12cc0d60&gt; = pricing.discount

tests/test_pricing.py:25: AssertionError</failure></testcase><testcase classname="tests.test_pricing" name="test_coupon" time="0.001" /></testsuite></testsuites>