<?php

namespace Patchgate;

use PHPUnit\Metadata\Api\CodeCoverage as Metadata;
use SebastianBergmann\CodeCoverage\CodeCoverage;
use SebastianBergmann\CodeCoverage\Driver\Selector;
use SebastianBergmann\CodeCoverage\Filter;

/**
 * Measures with PHPUnit's own library, but without PHPUnit knowing: with its coverage on, it makes further checks,
 * which can fail a green suite. If the project turns that on itself, its data is used.
 */
final class Lines
{
    private Run $run;
    private Settings $settings;
    private string $folder;
    private bool $isByTest;
    private ?CodeCoverage $coverage = null;
    private bool $isOurs = false;
    /** The key of the test that is being measured. */
    private ?string $key = null;

    public function __construct(Run $run, Settings $settings)
    {
        $this->run = $run;
        $this->settings = $settings;
        $this->folder = getenv('PATCHGATE_FOLDER');
        $this->isByTest = $run->trial['with_lines'] ?? (bool) getenv('PATCHGATE_KEEP');
    }

    public function begin(?CodeCoverage $theirs): void
    {
        $this->coverage = $theirs;
        if ($theirs || ($this->run->trial ? !$this->isByTest : $this->settings->flag('--no-coverage') !== null)) {
            return;
        }
        $this->attempt(function (): void {
            if (!extension_loaded('pcov') && !extension_loaded('xdebug')) {
                throw new \RuntimeException('install the pcov or Xdebug extension');
            }
            $filter = new Filter();
            $filter->includeFiles($this->settings->sources());
            if ($filter->isEmpty()) {
                throw new \RuntimeException('list the source folders under <source> in phpunit.xml');
            }
            $this->coverage = new CodeCoverage((new Selector())->forLineCoverage($filter), $filter);
            $this->isOurs = true;
        });
    }

    public function start(string $key): void
    {
        if ($this->isOurs && $this->key === null) {
            $this->key = $key;
            $this->attempt(fn () => $this->coverage->start($key));
        }
    }

    public function stop(bool $isSkipped): void
    {
        [$key, $this->key] = [$this->key, null];
        if (!$this->isOurs || $key === null) {
            return;
        }
        $this->attempt(function () use ($key, $isSkipped): void {
            $covered = $this->run->trial ? null : self::coveredBy($key);
            if ($isSkipped || $covered === null) {
                $this->coverage->stop(!$isSkipped);
            } elseif (class_exists(Metadata::class)) {
                $this->coverage->stop(true, null, $covered);
            } else {
                $this->coverage->stop(true, $covered);
            }
        });
    }

    /** @return mixed what a test says that it covers, false for nothing, or null if it does not say */
    private static function coveredBy(string $key)
    {
        [$class, $name] = explode('::', $key, 2);
        $method = explode(' ', $name)[0];
        try {
            if (!class_exists(Metadata::class)) {
                return \PHPUnit\Util\Test::getLinesToBeCovered($class, $method);
            }
            $metadata = new Metadata();
            if (method_exists($metadata, 'linesToBeCovered')) {
                return $metadata->linesToBeCovered($class, $method);
            }
            return $metadata->coversTargets($class, $method);
        } catch (\Throwable $invalid) {
            return null;
        }
    }

    public function finish(): void
    {
        $this->coverage && $this->attempt(function (): void {
            ini_set('memory_limit', '-1');
            $data = $this->coverage->getData((bool) $this->run->trial);
            // From php-code-coverage 14, a line has counts by the tests' indexes in place of their ids.
            $ids = method_exists($data, 'testIds') ? $data->testIds() : null;
            $lcov = '';
            $tests = [];
            foreach ($data->lineCoverage() as $path => $lines) {
                $lcov .= "SF:$path\n";
                foreach (array_filter($lines, 'is_array') as $line => $ran) {
                    $lcov .= "DA:$line," . count($ran) . "\n";
                    foreach ($this->isByTest ? $ran : [] as $index => $id) {
                        $tests[$ids === null ? $id : $ids[$index]][$path][] = $line;
                    }
                }
                $lcov .= "end_of_record\n";
            }
            file_put_contents("$this->folder/coverage-" . getmypid() . '.info', $lcov);
            foreach ($this->isOurs ? $tests : [] as $key => $files) {
                $this->run->append('lines', Run::id($key) + ['files' => $files]);
            }
        });
    }

    /** No verdict depends on coverage. */
    private function attempt(callable $step): void
    {
        try {
            $step();
        } catch (\Throwable $error) {
            [$this->coverage, $this->isOurs] = [null, false];
            $this->run->write('note', ['text' => "no coverage of PHP: {$error->getMessage()}"]);
        }
    }
}
