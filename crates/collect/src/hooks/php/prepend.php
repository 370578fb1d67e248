<?php
// Runs ahead of every PHP script, as auto_prepend_file. It acts only if the script is PHPUnit.

if (!getenv('PATCHGATE_INSIDE') && preg_match('/^phpunit([-.\d]*\.phar)?$/', basename($_SERVER['argv'][0] ?? ''))) {
    require_once __DIR__ . '/start.php';
    Patchgate\start();
}
if (getenv('PATCHGATE_PHP_PREPEND')) {
    require getenv('PATCHGATE_PHP_PREPEND');
}
