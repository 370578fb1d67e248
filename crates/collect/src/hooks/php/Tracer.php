<?php

namespace Patchgate;

use PHPUnit\Event\Code\Test;
use PHPUnit\Event\Code\Throwable;
use PHPUnit\Event\Event;
use PHPUnit\Framework\TestSuite;
use PHPUnit\Runner\CodeCoverage;
use PHPUnit\TestRunner\TestResult\Facade as Results;
use PHPUnit\TextUI\Configuration\Registry;
use PHPUnit\TextUI\TestRunner;

/** Listens to PHPUnit 10 and later. */
final class Tracer implements \PHPUnit\Event\Tracer\Tracer
{
    /** For each setting that fails a run, the question that it is about and its name. */
    private const STRICTNESS = [
        'failOnRisky' => ['hasRiskyTests', 'risky tests'],
        'failOnWarning' => ['hasWarnings', 'warnings'],
        'failOnNotice' => ['hasNotices', 'notices'],
        'failOnDeprecation' => ['hasPhpOrUserDeprecations', 'deprecations'],
        'failOnPhpunitDeprecation' => ['hasPhpunitDeprecations', 'deprecations of PHPUnit'],
        'failOnPhpunitWarning' => ['hasPhpunitWarnings', 'warnings of PHPUnit'],
        'failOnIncomplete' => ['hasIncompleteTests', 'incomplete tests'],
        'failOnSkipped' => ['hasSkippedTests', 'skipped tests'],
    ];

    private bool $hasStarted = false;

    public function __construct(private readonly Run $run)
    {
    }

    public function trace(Event $event): void
    {
        $run = $this->run;
        match (substr($event::class, strlen('PHPUnit\\Event\\'))) {
            'TestRunner\\ExecutionStarted' => $this->begin(),
            'Test\\PreparationStarted' => $this->start(self::keyOf($event->test())),
            'Test\\Failed', 'Test\\Errored' => $this->fail([self::keyOf($event->test())], $event->throwable()),
            'Test\\Skipped', 'Test\\MarkedIncomplete' => $run->skip(self::keyOf($event->test())),
            'Test\\Finished', 'TestSuite\\Finished' => $run->stop(),
            'TestSuite\\Skipped' => array_map($run->skip(...), $run->waitingIn($event->testSuite()->name())),
            'Test\\BeforeFirstTestMethodErrored', 'Test\\BeforeFirstTestMethodFailed'
                => $this->fail($run->waitingIn($event->testClassName()), $event->throwable()),
            'Test\\AfterLastTestMethodErrored', 'Test\\AfterLastTestMethodFailed'
                => $run->error($event->testClassName(), $event->throwable()->asString()),
            'Test\\PhpunitErrorTriggered' => $run->error($event->test()->id(), $event->message()),
            'Application\\Finished' => $this->end($event->shellExitCode()),
            default => null,
        };
    }

    private static function keyOf(Test $test): string
    {
        return $test->isTestMethod() ? "{$test->className()}::{$test->name()}" : Run::keyOfFile($test->file());
    }

    private function begin(): void
    {
        $this->hasStarted = true;
        $suites = array_filter(caller(TestRunner::class, 'run')['args'], fn ($argument) => $argument instanceof TestSuite);
        $this->run->plan(reset($suites));
        $theirs = CodeCoverage::instance();
        $this->run->lines->begin($theirs->isActive() ? $theirs->codeCoverage() : null);
    }

    private function start(string $key): void
    {
        $this->run->start($key);
        $this->run->lines->start($key);
    }

    /** @param list<string> $keys */
    private function fail(array $keys, Throwable $error): void
    {
        foreach ($keys as $key) {
            $this->run->fail($key, $error->className(), $error->description(), $error->stackTrace());
        }
    }

    private function end(int $status): void
    {
        if (!$this->hasStarted) {
            return;
        }
        $asks = fn (object $object, string $method) => method_exists($object, $method) && $object->$method();
        [$settings, $result, $refused] = [Registry::get(), Results::result(), []];
        foreach (self::STRICTNESS as $option => [$question, $name]) {
            if (($asks($settings, $option) || $asks($settings, 'failOnAllIssues')) && $asks($result, $question)) {
                $refused[] = $name;
            }
        }
        $this->run->end($status, $refused);
        $this->run->lines->finish();
    }
}
