<?php
// PHPUnit's bootstrap in place of the project's, which it then loads. A test in a process of its own loads it too.
// It sets no variable, since PHPUnit would make that a global.

require_once __DIR__ . '/start.php';
Patchgate\Copy::redirectAutoloading();
Patchgate\listen();
if (getenv('PATCHGATE_PHP_BOOTSTRAP')) {
    require_once getenv('PATCHGATE_PHP_BOOTSTRAP');
}
