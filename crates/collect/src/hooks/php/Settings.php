<?php

namespace Patchgate;

/** What PHPUnit's arguments and its XML file say, read before PHPUnit is loaded. */
final class Settings
{
    /** @var list<string> */
    private array $arguments;
    private \DOMXPath $xml;
    private string $start;
    private string $folder;

    /** @param list<string> $arguments */
    public function __construct(array $arguments)
    {
        $this->arguments = $arguments;
        $this->start = getcwd();
        $named = $this->flag('-c', '--configuration') ?? '.';
        $files = array_filter([$named, "$named/phpunit.xml", "$named/phpunit.dist.xml", "$named/phpunit.xml.dist"], 'is_file');
        $document = new \DOMDocument();
        if ($files && $this->flag('--no-configuration') === null) {
            @$document->load(reset($files));
        }
        $this->xml = new \DOMXPath($document);
        $this->folder = realpath(dirname(reset($files) ?: './.'));
    }

    /** The value of a flag, in either spelling. */
    public function flag(string ...$names): ?string
    {
        foreach ($this->arguments as $at => $argument) {
            if (in_array('-c', $names, true) && preg_match('/^-c(.+)/', $argument, $joined)) {
                return $joined[1];
            }
            [$name, $value] = explode('=', $argument, 2) + [1 => $this->arguments[$at + 1] ?? ''];
            if (in_array($name, $names, true)) {
                return $value;
            }
        }
        return null;
    }

    public function bootstrap(): string
    {
        if ($given = $this->flag('--bootstrap')) {
            return self::absolute($given, $this->start);
        }
        $configured = $this->xml->evaluate('string(/phpunit/@bootstrap)');
        return $configured === '' ? '' : self::absolute($configured, $this->folder);
    }

    /** @return list<string> the files whose coverage counts */
    public function sources(): array
    {
        $included = $this->files('//source/include/* | //coverage/include/* | //whitelist/directory | //whitelist/file');
        $folders = array_filter([$this->flag('--coverage-filter', '--whitelist')]) ?: ($included ? [] : ['src', 'app', 'lib']);
        foreach ($folders as $folder) {
            array_push($included, ...self::filesIn(self::absolute($folder, $this->start), '', '.php'));
        }
        $excluded = $this->files('//source/exclude/* | //coverage/exclude/* | //whitelist/exclude/*');
        return array_values(array_diff($included, $excluded));
    }

    /** @return list<string> */
    private function files(string $query): array
    {
        $files = [];
        foreach ($this->xml->query($query) as $node) {
            $path = self::absolute(trim($node->textContent), $this->folder);
            $suffix = $node->getAttribute('suffix') ?: '.php';
            $found = $node->nodeName === 'file' ? [realpath($path)] : self::filesIn($path, $node->getAttribute('prefix'), $suffix);
            array_push($files, ...array_filter($found));
        }
        return $files;
    }

    /** @return list<string> */
    private static function filesIn(string $folder, string $prefix, string $suffix): array
    {
        return (new \SebastianBergmann\FileIterator\Facade())->getFilesAsArray($folder, $suffix, $prefix);
    }

    private static function absolute(string $path, string $folder): string
    {
        return preg_match('~^([/\\\\]|\w:|\w+://)~', $path) ? $path : "$folder/$path";
    }
}
