<?php

namespace Patchgate;

use PHPUnit\Framework\AssertionFailedError;
use PHPUnit\Framework\ExceptionWrapper;
use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestFailure;
use PHPUnit\Framework\TestListener;
use PHPUnit\Framework\TestListenerDefaultImplementation;
use PHPUnit\Framework\TestResult;
use PHPUnit\Framework\TestSuite;
use PHPUnit\TextUI\TestRunner;
use PHPUnit\Util\Filter;

/** Listens to PHPUnit 9. */
final class Listener implements TestListener
{
    use TestListenerDefaultImplementation;

    /** For each setting that fails a run, the count that it is about and its name. */
    private const STRICTNESS = [
        'failOnRisky' => ['riskyCount', 'risky tests'],
        'failOnWarning' => ['warningCount', 'warnings'],
        'failOnIncomplete' => ['notImplementedCount', 'incomplete tests'],
        'failOnSkipped' => ['skippedCount', 'skipped tests'],
    ];

    private Run $run;
    private ?TestSuite $top = null;
    private TestResult $result;
    /** @var array<string, mixed> */
    private array $options;

    public function __construct(Run $run)
    {
        $this->run = $run;
    }

    public function startTestSuite(TestSuite $suite): void
    {
        if ($this->top) {
            return;
        }
        $this->top = $suite;
        $this->result = caller(TestSuite::class, 'run')['args'][0];
        $this->options = caller(TestRunner::class, 'run')['args'][1];
        if ($this->run->trial) {
            foreach (['Defect', 'Error', 'Failure'] as $outcome) {
                $this->result->{"stopOn$outcome"}($this->run->trial['stop_at_failure'] && $outcome !== 'Defect');
            }
        }
        $this->run->plan($suite);
        $this->run->lines->begin($this->result->getCodeCoverage());
    }

    public function endTestSuite(TestSuite $suite): void
    {
        if ($suite !== $this->top) {
            return;
        }
        $refused = [];
        foreach (self::STRICTNESS as $option => [$count, $name]) {
            if (!empty($this->options[$option]) && $this->result->$count() > 0) {
                $refused[] = $name;
            }
        }
        $status = $this->result->failureCount() || $refused ? TestRunner::FAILURE_EXIT : TestRunner::SUCCESS_EXIT;
        $this->run->end($this->result->errorCount() ? TestRunner::EXCEPTION_EXIT : $status, $refused);
        $this->run->lines->finish();
    }

    public function startTest(Test $test): void
    {
        if (!Run::standsForError($test)) {
            $this->run->start(Run::keyOf($test));
            $this->run->lines->start(Run::keyOf($test));
        }
    }

    public function endTest(Test $test, float $time): void
    {
        $this->run->stop();
    }

    public function addError(Test $test, \Throwable $error, float $time): void
    {
        [$message, $stack] = [TestFailure::exceptionToString($error), Filter::getFilteredStacktrace($error)];
        if (Run::standsForError($test) || $test instanceof TestSuite) {
            $this->run->error('PHPUnit', "$message\n$stack");
            return;
        }
        $kind = $error instanceof ExceptionWrapper ? $error->getClassName() : get_class($error);
        $this->run->fail(Run::keyOf($test), $kind, $message, $stack);
    }

    public function addFailure(Test $test, AssertionFailedError $error, float $time): void
    {
        $this->addError($test, $error, $time);
    }

    public function addSkippedTest(Test $test, \Throwable $reason, float $time): void
    {
        foreach ($test instanceof TestSuite ? Run::testsOf($test) : [$test] as $skipped) {
            $this->run->skip(Run::keyOf($skipped));
        }
    }

    public function addIncompleteTest(Test $test, \Throwable $reason, float $time): void
    {
        $this->addSkippedTest($test, $reason, $time);
    }
}
